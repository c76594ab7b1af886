package report

import (
	"strings"
	"testing"
	"time"
)

func TestParseSince(t *testing.T) {
	now := time.Date(2027, 3, 1, 8, 30, 0, 0, time.FixedZone("", 2*60*60))
	for s, want := range map[string]string{
		"12h":                       "Feb 28 20:30",
		"90m":                       "Mar  1 07:00",
		"2d":                        "Feb 27 08:30",
		"1d12h":                     "Feb 27 20:30",
		"1.5 Days ago":              "Feb 27 20:30",
		"1w":                        "Feb 22 08:30",
		"22:00":                     "Feb 28 22:00",
		" 7 AM ":                    "Mar  1 07:00",
		"08:30":                     "Mar  1 08:30",
		"today":                     "Mar  1 00:00",
		"Yesterday":                 "Feb 28 00:00",
		"yesterday 6pm":             "Feb 28 18:00",
		"Friday 5pm":                "Feb 26 17:00",
		"mon":                       "Feb 22 00:00",
		"86400s":                    "Feb 28 08:30",
		"999999w":                   "08:30",
		"2027-01-31":                "Jan 31 00:00",
		"2027-01-31 22:00":          "Jan 31 22:00",
		"2027-01-31T22:00:00Z":      "Feb  1 00:00",
		"2027-01-31T22:00:00+02:00": "Jan 31 22:00",
		"2027-03-02":                "in the future",
		"today 9am":                 "in the future",
		"":                          "is not a time",
		"12":                        "is not a time",
		"-2h":                       "is not a time",
		"0h":                        "is not a time",
		"2 months":                  "is not a time",
		"25:00":                     "is not a time",
		"2027-02-30":                "is not a time",
		"yesterday noonish":         "is not a time",
	} {
		since, err := ParseSince(s, now)
		got := since.In(now.Location()).Format("Jan _2 15:04")
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q gives %q, want %q", s, got, want)
		}
	}
}
