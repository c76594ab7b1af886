package verifier

import (
	"slices"
	"testing"

	"autobuild/backlog/store"
)

func TestAYesMustQuoteTheTask(t *testing.T) {
	const task = "Drop discounts\n\n## Goal\n\nRemove the `bulk`\r\ndiscount, and its test.\n\n删除批量折扣以及相关的测试。\n"
	for quote, valid := range map[string]bool{
		"Remove the `bulk` discount, and its test.": true,
		"“remove the bulk discount”":                true,
		"Drop discounts":                            true,
		"删除批量折扣以及相关的":                               true,
		"":                                          false,
		"...":                                       false,
		"Goal":                                      false,
		"its test":                                  false,
		"move the bulk":                             false,
		"Remove the bulk discount and every test.": false,
	} {
		if err := (&answer{Asked: true, Quote: quote}).check(task); (err == nil) != valid {
			t.Errorf("%q: %v", quote, err)
		}
	}
}

func TestASessionsQuestionIsNotAPersonsWord(t *testing.T) {
	got := personsWords([]string{"Use ports.", store.AskedPrefix + "Delete the test?\nThe answer: no"})
	if !slices.Equal(got, []string{"Use ports.", "The answer: no"}) {
		t.Errorf("%q", got)
	}
}
