package backlog

import (
	"cmp"
	"fmt"
	"strings"
)

// Index returns the position in Tasks of the task with this id, ignoring case. On a Backlog.md board it also
// ignores zero padding, and takes a bare number, as that tool does: 7.1 and task-007.01 both name TASK-7.1.
func (b *Backlog) Index(id string) (int, bool) {
	i, ok := b.index[b.key(id)]
	return i, ok
}

// key is the same for all spellings of an id.
func (b *Backlog) key(id string) string {
	id = strings.ToLower(id)
	if b.prefix == "" {
		return id
	}
	at := strings.LastIndexByte(id, '-') + 1
	numbers := strings.Split(id[at:], ".")
	for i, number := range numbers {
		digits, rest := cutNumber(number)
		if number == "" || rest != "" {
			return id
		}
		numbers[i] = cmp.Or(digits, "0")
	}
	return cmp.Or(id[:at], b.prefix) + strings.Join(numbers, ".")
}

// buildIndex fills index, and reports duplicate ids and the tasks' own problems.
// An id that several tasks have stands for one that is not done, so that what depends on it waits.
func (b *Backlog) buildIndex() {
	for i, t := range b.Tasks {
		for _, p := range t.Problems {
			b.report(p, i)
		}
		key := b.key(t.ID)
		first, taken := b.index[key]
		if !taken {
			b.index[key] = i
			continue
		}
		other := b.Tasks[first]
		if other.Status == Done && t.Status != Done {
			b.index[key] = i
		}
		b.report(Problem{
			Path:    t.Path,
			Line:    max(t.IDLine, 1),
			Message: fmt.Sprintf("duplicate id %s: %s has it too", show(t.ID), other.Path),
			Fix:     "give one of them another id",
			Warning: t.Status.Closed() && other.Status.Closed(),
		}, first, i)
	}
}

// compareIDs orders runs of digits by value and ASCII letters without case.
func compareIDs(x, y string) int {
	for x != "" && y != "" {
		if isDigit(x[0]) && isDigit(y[0]) {
			var m, n string
			m, x = cutNumber(x)
			n, y = cutNumber(y)
			if m != n {
				return cmp.Or(len(m)-len(n), strings.Compare(m, n))
			}
			continue
		}
		c, d := lower(x[0]), lower(y[0])
		if c != d {
			return int(c) - int(d)
		}
		x, y = x[1:], y[1:]
	}
	return len(x) - len(y)
}

func cutNumber(s string) (digits, rest string) {
	end := 0
	for end < len(s) && isDigit(s[end]) {
		end++
	}
	return strings.TrimLeft(s[:end], "0"), s[end:]
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func lower(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c + 'a' - 'A'
	}
	return c
}
