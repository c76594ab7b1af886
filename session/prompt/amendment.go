package prompt

import "strings"

// Amendment tells a session that it changes a task's existing work, as some sentences ask.
// landed says whether that work is on base, and diffPath is where its diff is.
func Amendment(sentences []string, landed bool, diffPath string) string {
	var b strings.Builder
	b.WriteString("\n## This session amends existing work\n\n")
	if landed {
		b.WriteString("The task's work has landed, and is part of the code in your worktree.")
	} else {
		b.WriteString("The task's work so far is in your worktree.")
	}
	b.WriteString(" Do not do the task afresh. Read its diff first: " + diffPath + "\n")
	if len(sentences) == 0 { // a person has made the change, and this session repairs it
		return b.String()
	}
	b.WriteString("\nThe person in charge has read that work, and asks for this. " +
		"Where it differs from the task, it holds, and a later request holds over an earlier one.\n")
	for _, sentence := range sentences {
		b.WriteString("\n" + Fence(sentence) + "\n")
	}
	b.WriteString("\nDo whatever of that is not done yet, with its tests, and keep the rest of the work as it is. " +
		"That the task's own criteria are met is no reason to report NOTHING_TO_CHANGE.\n")
	if !landed {
		b.WriteString("Your result replaces the last one, so have it cover the whole work, and this change first.\n")
	}
	return b.String()
}

// AmendmentForVerifier tells the verifier how to judge amended work. It is "" for any other.
func AmendmentForVerifier(sentences []string, landed bool) string {
	var note string
	if landed {
		note += "\nThe task's work landed earlier, and work.diff is only a change to it. So most criteria are met by " +
			"code that is not in the diff: look for it in the project. Hold one of the task's own criteria against " +
			"this change only if the change breaks it.\n"
	}
	if len(sentences) > 0 {
		note += "\nThe last criteria are changes that the person in charge asked for after reading the work. " +
			"Where one overrides an earlier criterion, call the earlier one met, and say so.\n"
	}
	if note == "" {
		return ""
	}
	return "\n## This work is an amendment\n" + note
}
