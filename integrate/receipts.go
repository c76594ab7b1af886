package integrate

import (
	"encoding/json"
	"os"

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
func recoverReceipt(p *workspace.Project, r *store.Record) (store.Receipt, error) {
	commit := r.Landed
	var receipts map[string]store.Receipt
	data, _ := os.ReadFile(receiptsFile(p))
	if json.Unmarshal(data, &receipts) == nil && receipts[commit].Grade != "" {
		return receipts[commit], nil
	}
	c, err := p.Repo.ReadCommit(commit)
	receipt := store.Receipt{Grade: store.ParseTrailers(c.Message)[r.Task].Grade, Commit: commit}
	switch receipt.Grade {
	case "":
		return store.Receipt{}, err
	case store.Unchanged:
		return r.Graded(receipt), err
	}
	return receipt, err
}
