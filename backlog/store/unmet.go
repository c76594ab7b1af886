package store

import (
	"crypto/sha256"
	"fmt"
	"slices"
)

// Admission is the work and the task as they were when a session last called work with unmet criteria finished.
type Admission struct {
	Fork string `json:"fork"`
	Work string `json:"work"`
	Hash string `json:"hash"`
}

// UnapprovedUnmet lists the unmet criteria that keep the work from landing.
func (r *Record) UnapprovedUnmet() []string {
	return slices.DeleteFunc(slices.Clone(r.Unmet), func(criterion string) bool {
		return slices.Contains(r.Approved, unmetApproval(criterion))
	})
}

// ApproveUnmet notes that a person accepts the work without the criteria that it lacks now.
func (r *Record) ApproveUnmet() {
	for _, criterion := range r.UnapprovedUnmet() {
		r.Approved = append(r.Approved, unmetApproval(criterion))
	}
}

func unmetApproval(criterion string) string {
	return fmt.Sprintf("%.10x (unmet)", sha256.Sum256([]byte(criterion)))
}
