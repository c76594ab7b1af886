package git

import (
	"crypto/sha256"
	"fmt"
)

// DigestOf stands for the lines that some files gain and lose, wherever in those files they are.
// So it outlasts a clean merge with newer work.
func DigestOf(files []FilePatch) string {
	sum := sha256.New()
	for _, f := range files {
		fmt.Fprintf(sum, "%q %q %s\n", f.Path, f.OldPath, f.New.Mode)
		if len(f.Hunks) == 0 {
			fmt.Fprintln(sum, f.New.ID)
		}
		for _, hunk := range f.Hunks {
			for _, line := range hunk.Lines {
				if line.Sign != ' ' {
					fmt.Fprintf(sum, "%c%s\n", line.Sign, line.Text)
				}
			}
		}
	}
	return fmt.Sprintf("%.20x", sum.Sum(nil))
}
