package page

import (
	"bytes"
	"encoding/base64"
	"html/template"
	"image"
	_ "image/gif" // these four let image.DecodeConfig read their formats
	_ "image/jpeg"
	_ "image/png"
	"slices"
	"strings"

	_ "golang.org/x/image/webp"

	"autobuild/backlog/store"
	"autobuild/internal/git"
	"autobuild/internal/keyval"
	"autobuild/internal/text"
)

const (
	attachmentRoom = 6 << 20    // for all those of a page, in bytes before base64
	longestOutput  = 16 << 10   // bytes of one text
	mostPixels     = 30_000_000 // of one image. A small file can unpack to more than a phone's memory
)

// attachment is a screenshot or a command's output. It has a Source, or a Text, or says why it is LeftOut.
type attachment struct {
	store.Attachment
	Source        template.HTMLAttr
	Width, Height int
	Text          string
	LeftOut       string
	Gone          bool // git does not have it
}

// readAttachments takes each task's first attachment, then each one's second, and so on while there is room.
func readAttachments(repo *git.Repo, all []*work, room int) error {
	var wanted []*attachment
	var names []string
	for _, a := range inTurns(all) {
		size := a.Size
		if !strings.HasPrefix(a.Type, "image/") {
			size = min(size, longestOutput)
		}
		if size > room {
			a.LeftOut = "the page has no more room"
			continue
		}
		room -= size
		wanted = append(wanted, a)
		names = append(names, a.Blob)
	}
	return repo.ReadAll(names, attachmentRoom, func(i int, blob git.Object) { wanted[i].fill(blob) })
}

func inTurns(all []*work) []*attachment {
	var turns [][]*attachment
	for _, w := range all {
		for i, a := range w.Attached {
			if i == len(turns) {
				turns = append(turns, nil)
			}
			turns[i] = append(turns[i], a)
		}
	}
	return slices.Concat(turns...)
}

// fill lets only the bytes make something an image, and never the name. So SVG and HTML are text.
func (a *attachment) fill(blob git.Object) {
	switch {
	case blob.ID == "":
		a.LeftOut = "this clone does not have it"
		a.Gone = true
	case len(blob.Data) < blob.Size:
		a.LeftOut = "it is too large"
	case strings.HasPrefix(a.Type, "image/"):
		a.fillImage(blob.Data)
	default:
		a.fillText(blob.Data)
	}
}

func (a *attachment) fillImage(data []byte) {
	size, format, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		a.LeftOut = "it is not a readable image"
		return
	}
	source := `src="data:image/` + format + ";base64," + base64.StdEncoding.EncodeToString(data) + `"`
	switch {
	case size.Width*size.Height > mostPixels:
		a.LeftOut = "it has too many pixels"
	case hasSecret(string(data)), hasSecret(source): // a mask would break the image
		a.LeftOut = "its bytes hold what looks like a secret"
	default:
		a.Source = template.HTMLAttr(source)
		a.Width, a.Height = size.Width, size.Height
	}
}

func hasSecret(s string) bool { return text.Redact(s) != s }

// fillText keeps both ends of a long output: the command, and how it ended.
func (a *attachment) fillText(data []byte) {
	output, _ := keyval.Decode(data) // what is no text is shown as symbols
	a.Text = plain(output)
	if len(a.Text) > longestOutput {
		a.Text = text.Head(a.Text, longestOutput/4) + "\n\n" + text.Tail(a.Text, longestOutput*3/4)
		a.LeftOut = "its middle, for length"
	}
}

// SaveCommand writes the attachment to a file. The agent has no say in that file's name.
func (a *attachment) SaveCommand() string {
	ending, isImage := strings.CutPrefix(a.Type, "image/")
	if !isImage {
		ending = "txt"
	}
	return "git show " + text.Quote(git.Short(a.Blob)) + " > " + text.Quote("evidence-"+git.Short(a.Blob)+"."+ending)
}
