package request

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"autobuild/internal/keyval"
	"autobuild/internal/workspace"
)

// questionnaire is pending-questions.json. With its answers filled in, it is a file of answers too.
type questionnaire struct {
	Version   int        `json:"version"`
	Run       string     `json:"run"`
	Questions []Question `json:"questions"`
}

// ReadAnswers reads a file of answers: pending-questions.json filled in, which
// also names its run, or an object from question ids to answers.
func ReadAnswers(name string, data []byte) (run string, answers map[string]string, err error) {
	source, bad := keyval.Decode(data)
	if bad != nil {
		return "", nil, workspace.Refuse("%s:%d: %s; %s", name, bad.Line, bad.Message, bad.Fix)
	}
	run, answers, err = parseAnswers([]byte(source))
	if err != nil {
		return "", nil, refuseAnswers(name, source, err)
	}
	return run, answers, nil
}

func parseAnswers(data []byte) (run string, answers map[string]string, err error) {
	var filled questionnaire
	if err := json.Unmarshal(data, &filled); err != nil {
		return "", nil, err
	}
	if filled.Questions == nil {
		err = json.Unmarshal(data, &answers)
		return filled.Run, answers, err
	}
	answers = map[string]string{}
	for _, q := range filled.Questions {
		answers[q.ID] = q.Answer
	}
	return filled.Run, answers, nil
}

// refuseAnswers rewords an error of encoding/json for a person, with the line that it is on.
func refuseAnswers(name, source string, err error) error {
	var offset int64
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		offset = syntax.Offset
	} else if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		offset = wrong.Offset
		err = errors.New("a JSON " + wrong.Value + " does not belong here")
	}
	before := source[:min(int(offset), len(source))]
	line := 1 + strings.Count(keyval.Unix(before), "\n")
	const fix = `write it as {"q1": "your answer"}, or fill in the answers in pending-questions.json`
	return workspace.Refuse("%s:%d: %w; %s", name, line, err, fix)
}

func (e *engine) questionsFile() string {
	return e.p.Path(workspace.RunsDir + "/" + e.r.ID + "/pending-questions.json")
}

// writeQuestionsFile writes the file of pending questions, or removes it if there are none.
func (e *engine) writeQuestionsFile() error {
	pending, file := e.r.pending(), e.questionsFile()
	if len(pending) == 0 {
		runDir := filepath.Dir(file)
		for _, name := range []string{file, runDir, filepath.Dir(runDir)} {
			_ = os.Remove(name) // the file may be gone, and a folder goes only if it is empty
		}
		return nil
	}
	if mayBeInUse(file, pending) {
		return nil
	}
	data, err := json.MarshalIndent(questionnaire{workspace.JSONVersion, e.r.ID, pending}, "", "  ")
	if err != nil {
		return err
	}
	return workspace.WriteFile(file, append(data, '\n'))
}

// mayBeInUse reports whether a person may be half-way through a file:
// it has just the pending questions, or an edit has left it malformed.
func mayBeInUse(file string, pending []Question) bool {
	data, err := os.ReadFile(file)
	if err != nil {
		return false
	}
	_, answers, err := ReadAnswers(file, data)
	if err != nil {
		return true
	}
	for _, q := range pending {
		if _, ok := answers[q.ID]; !ok {
			return false
		}
	}
	return len(answers) == len(pending)
}
