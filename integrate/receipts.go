package integrate

import (
	"encoding/json"
	"os"
	"strings"

	"autobuild/backlog/store"
	"autobuild/internal/workspace"
)

// receiptsFile holds the receipts of the latest landing, by commit, for the moment before its records have them.
func receiptsFile(p *workspace.Project) string { return p.RunPath(p.Config.BaseBranch, "receipts") }

// noteReceipts writes that file. Without it a kill costs only a receipt's details, so a failure is no error.
func noteReceipts(p *workspace.Project, batch []*Candidate) {
	receipts := map[string]store.Receipt{}
	for _, c := range batch {
		receipts[c.Commit] = c.Receipt
	}
	data, _ := json.Marshal(receipts)
	_ = os.WriteFile(receiptsFile(p), data, 0o666)
}

// recoverReceipt finds the receipt of a landing that a kill left unrecorded. The commit has at least its grade.
func recoverReceipt(p *workspace.Project, commit string) (store.Receipt, error) {
	var receipts map[string]store.Receipt
	data, _ := os.ReadFile(receiptsFile(p))
	if json.Unmarshal(data, &receipts) == nil && receipts[commit].Grade != "" {
		return receipts[commit], nil
	}
	c, err := p.Repo.ReadCommit(commit)
	at := strings.LastIndex(c.Message, "\n"+gradeTrailer)
	if at < 0 {
		return store.Receipt{}, err
	}
	grade, _, _ := strings.Cut(c.Message[at+1+len(gradeTrailer):], "\n")
	return store.Receipt{Grade: store.Grade(grade), Commit: commit}, err
}
