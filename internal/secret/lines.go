package secret

import (
	"bytes"
	"slices"
	"strings"
)

// MaskLines is Mask for the lines of one text. It returns as many, also where a secret runs over several.
func MaskLines(lines []string) []string {
	data := []byte(strings.Join(lines, "\n"))
	found := slices.DeleteFunc(Find(data), isShown(data))
	if len(found) == 0 {
		return lines
	}
	for i := len(found) - 1; i >= 0; i-- { // the first of those that overlap stands for all
		for j := i + 1; j < len(found) && found[j].Start < found[i].End; j++ {
			found[i].End = max(found[i].End, found[j].End)
		}
	}
	eachLine := func(m Match) string {
		return mask + strings.Repeat("\n"+mask, bytes.Count(data[m.Start:m.End], []byte("\n")))
	}
	return strings.Split(string(replace(data, found, eachLine)), "\n")
}
