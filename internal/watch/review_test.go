package watch

import (
	"reflect"
	"strings"
	"testing"

	"autobuild/integrate/forge"
)

const testDiff = "diff --git a/a b b/a b\n--- a/a b\t\n+++ b/a b\t\n" +
	"@@ -1,2 +1,3 @@ f\n x\n+++ b/decoy\n y\n" +
	"@@ -9 +10 @@\n-x\n+y\n" +
	"diff --git a/old \"b/\\303\\251\"\n--- a/old\n+++ \"b/\\303\\251\"\n" +
	"@@ -0,0 +1,2 @@\n+x\n+y\n"

func TestParseHunks(t *testing.T) {
	want := hunks{"a b": {{1, 3}, {10, 1}}, "é": {{1, 2}}}
	if got := parseHunks(testDiff); !reflect.DeepEqual(got, want) {
		t.Error(got)
	}
}

func TestACommentOutsideTheDiffGoesIntoTheText(t *testing.T) {
	reply := reviewReply{Summary: "Fine.", Comments: []forge.LineComment{
		{Path: "a b", Line: 3, Body: "INSIDE"},
		{Path: "a b", Line: 4, Body: "OUTSIDE"},
		{Path: "a b", Line: 1, Body: " "},
	}}
	review := reply.toPost("0123456789abcdef", testDiff)
	if len(review.Lines) != 1 || review.Lines[0].Line != 3 {
		t.Errorf("the line comments are %+v", review.Lines)
	}
	if !strings.Contains(review.Body, "OUTSIDE") || strings.Contains(review.Body, "INSIDE") {
		t.Errorf("the text is %q", review.Body)
	}

	review.Body = sign(&job{ID: "id"}, "review", review.Body)
	plain := withoutLines(*review)
	stillSigned := strings.HasSuffix(plain.Body, "\n"+signature+"id review -->")
	if plain.Lines != nil || !strings.Contains(plain.Body, "INSIDE") || !stillSigned {
		t.Errorf("without lines it is %+v", plain)
	}
}
