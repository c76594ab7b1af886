package store

// Grade is how much a landing's checks show.
type Grade string

// The grades.
const (
	Tested    Grade = "tested"    // a new test, or a check of the task's own, fails on base's code and passes now
	Checked   Grade = "checked"   // the checks pass, but nothing shows that this task was done
	Unchecked Grade = "unchecked" // no check ran
	Unchanged Grade = "unchanged" // the task needed no change, and was only marked done
)

var grades = []Grade{Tested, Checked, Unchecked, Unchanged}

// Receipt says what was proved of delivered work. In a fresh clone only its grade and its commit are known.
type Receipt struct {
	Grade    Grade    `json:"grade"`
	Commit   string   `json:"commit"` // that was checked. In a group it is the last task's
	Commands []string `json:"commands,omitempty"`
	ShownBy  string   `json:"shown_by,omitempty"` // the test or command that earned the grade tested
	Note     string   `json:"note,omitempty"`     // why the grade may be too low

	NoChange *NoChange `json:"no_change,omitempty"` // for the grade unchanged

	// Runners named their tests. With none, no test was counted and the three lists of names are empty.
	Runners []string `json:"runners,omitempty"`
	Passed  int      `json:"passed"`
	Skipped int      `json:"skipped"`
	Added   Names    `json:"added,omitzero"`
	Edited  Names    `json:"edited,omitzero"`
	Removed Names    `json:"removed,omitzero"`

	// Files decide what the checks assert, and were changed. The checks also ran with base's versions of them.
	Files    Names         `json:"files,omitzero"`
	Findings []TestFinding `json:"findings,omitempty"`
}

// Names is a list that may be cut short.
type Names struct {
	Count int      `json:"count"`
	First []string `json:"names"`
}

// NamesOf keeps as much of a list as a record should hold.
func NamesOf(all []string) Names {
	const most = 50
	if len(all) == 0 {
		return Names{}
	}
	return Names{Count: len(all), First: all[:min(len(all), most)]}
}

// TestFinding is one way in which work holds less to base's tests than base did.
type TestFinding struct {
	Kind TestChange `json:"kind"`
	// Test is a test's name or, where no runner can say, a command or a script.
	Test string `json:"test"`
	File string `json:"file,omitempty"`
	// Version stands for what the work has made of it. Consent for one version does not pass to the next.
	Version string `json:"version,omitempty"`

	AllowedBy Consent `json:"allowed_by,omitempty"`
	Quote     string  `json:"quote,omitempty"` // the task's words that ask for it, as a model chose them
}

// TestChange is a kind of TestFinding.
type TestChange string

// The kinds.
const (
	TestBroken  TestChange = "broken"  // as base has it, it fails on the new code
	TestMissing TestChange = "missing" // it passed on base, and no longer runs
	TestSkipped TestChange = "skipped" // it passed on base, and is skipped
	TestIgnored TestChange = "ignored" // it fails, and the checks pass all the same

	CheckBroken TestChange = "check-broken" // a command fails with base's tests, and names none that does
	OtherTests  TestChange = "others"       // stands for as many more findings as Test says
	ScriptCut   TestChange = "cut"          // a script has lost commands, and no runner can say what still runs
)

// String says what was found, in a few words.
func (f TestFinding) String() string {
	subject := f.Test
	if f.Kind == CheckBroken {
		subject = "`" + subject + "`"
	}
	return subject + " " + map[TestChange]string{
		TestBroken:  "fails as base has it",
		CheckBroken: "fails with base's tests and scripts",
		OtherTests:  "more tests are affected",
		TestMissing: "no longer runs",
		TestSkipped: "is now skipped",
		TestIgnored: "fails, and the checks ignore that",
		ScriptCut:   "checks less than it did",
	}[f.Kind]
}

// Consent is what lets a TestFinding land, or a task close with nothing changed.
type Consent string

// The kinds of consent.
const (
	ByMayChange Consent = "may_change"
	ByTask      Consent = "task" // a model found that the task asks for it
	ByPerson    Consent = "person"

	BySecondLook Consent = "second-look"
)
