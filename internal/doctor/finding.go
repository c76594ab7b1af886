package doctor

// Level is how a check came out.
type Level string

// The levels. A run refuses to start on a Fail.
const (
	Pass Level = "PASS"
	Warn Level = "WARN"
	Fail Level = "FAIL"
)

// Finding is the outcome of one check.
type Finding struct {
	Check   string `json:"check"`
	Level   Level  `json:"level"`
	Message string `json:"message"`
	Fix     string `json:"fix,omitempty"`
	// Output is the end of what a failed command printed. Log names the file with all of it.
	Output string `json:"output,omitempty"`
	Log    string `json:"log,omitempty"`
}

func (f Finding) String() string {
	if f.Fix == "" {
		return f.Message
	}
	return f.Message + "; " + f.Fix
}

// suggest says what to do about the finding.
func (f *Finding) suggest(fix string) { f.Fix = fix }
