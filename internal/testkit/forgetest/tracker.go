package forgetest

// Critic is a second account for autobuild, with write access.
const Critic Who = "critic"

// Tracker is a Repo with its issues. Issues and pull requests share their numbers.
type Tracker interface {
	Repo
	Token(who Who) string
	OpenIssue(who Who, title, body string) (number int)
	// OpenPR proposes a branch for main. With fork it does so from who's own copy of the repository.
	OpenPR(who Who, branch, title string, fork bool) (number int)
	CloseIssue(number int)
	Label(who Who, number int, name string)
	// Unlabel takes every label off an issue.
	Unlabel(number int)
	// Block notes, in the forge's own list of dependencies, that another issue blocks this one.
	Block(number, by int)
	// EditBody replaces a thread's opening text, and EditComment its latest comment.
	EditBody(who Who, number int, body string)
	EditComment(who Who, number int, body string)
	Rename(who Who, number int, title string)
	// Comments lists a thread's comments, each as "login: body".
	Comments(number int) []string
	// Reviews lists a pull request's reviews, each Body as "login: body".
	Reviews(number int) []Review
}
