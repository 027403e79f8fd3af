package explain

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/nodemend/nodemend/job/internal/text"
	"github.com/nodemend/nodemend/report"
)

const (
	pageWidth = 120
	columnGap = 2
	// labelWidth is that of the names before the facts about one object.
	labelWidth = 13
)

// page is text for a terminal. Every line passes through [page.line], so nothing that a cluster holds can steer it.
type page struct{ strings.Builder }

func (p *page) line(text string) {
	printable := func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}
	p.WriteString(strings.TrimRight(strings.Map(printable, text), " ") + "\n")
}

func (p *page) blank() { p.line("") }

func widthOf(text string) int { return utf8.RuneCountInString(text) }

// text breaks lines between words, and indents the later ones.
func (p *page) text(lead, text string) {
	line, empty := lead, true
	for word := range strings.FieldsSeq(text) {
		if !empty && widthOf(line)+widthOf(word) > pageWidth {
			p.line(line)
			line = strings.Repeat(" ", cmp.Or(widthOf(lead), columnGap))
		}
		line += word + " "
		empty = false
	}
	p.line(line)
}

// fact names only the first of its texts.
func (p *page) fact(label string, texts ...string) {
	label += ":"
	for _, text := range texts {
		p.text(fmt.Sprintf("%-*s", labelWidth, label), text)
		label = ""
	}
}

// table narrows its widest columns until it fits the page. A cell that is too long goes on in the next line, so no name is cut short.
func (p *page) table(rows [][]string) {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], widthOf(cell))
		}
	}
	total := columnGap * (len(widths) - 1)
	for _, width := range widths {
		total += width
	}
	for ; total > pageWidth; total-- {
		widths[slices.Index(widths, slices.Max(widths))]--
	}
	for _, row := range rows {
		for slices.ContainsFunc(row, func(cell string) bool { return cell != "" }) {
			var line strings.Builder
			for i := range row {
				var head string
				head, row[i] = breakCell(row[i], widths[i])
				fmt.Fprintf(&line, "%-*s", widths[i]+columnGap, head)
			}
			p.line(line.String())
		}
	}
}

// breakCell prefers to break after a space or a sign.
func breakCell(cell string, width int) (head, rest string) {
	if widthOf(cell) <= width {
		return cell, ""
	}
	head = string([]rune(cell)[:width])
	if i := strings.LastIndexAny(head, " /=,-"); i > 0 {
		head = head[:i+1]
	}
	return head, cell[len(head):]
}

func (p *page) header(h Header) {
	p.text("Context: ", fmt.Sprintf("%s (%s)", h.Context, h.Server))
	p.text("Policy:  ", h.Policy)
	if !h.PausedUntil.IsZero() {
		p.text("Paused:  ", "nothing is fixed until "+timeText(h.PausedUntil)+"; nodemend resume ends that")
	}
	for _, note := range h.Notes {
		p.text("Note:    ", note)
	}
	p.blank()
}

// entries are never broken, so that they can be pasted.
func (p *page) entries(lines []string) {
	if len(lines) == 0 {
		return
	}
	p.blank()
	p.line("To select what nothing does, add this to the policy. Add action: report where an eviction could do harm.")
	p.line("workloads:")
	for _, line := range lines {
		p.line("  " + line)
	}
}

func (p *page) findings(label string, findings []report.Finding) {
	var texts []string
	for _, f := range findings {
		outcome := string(f.Outcome)
		if f.Reason != "" {
			outcome += " (" + string(f.Reason) + ")"
		}
		texts = append(texts, fmt.Sprintf("%s, %s: %s", f.Code, outcome, f.Message))
		if f.Hint != "" {
			texts = append(texts, "hint: "+f.Hint)
		}
	}
	p.fact(label, texts...)
}

func (p *page) finish(w io.Writer, h Header) error {
	if len(h.Unread) > 0 {
		p.blank()
	}
	for _, unread := range h.Unread {
		p.text("", "Could not read "+unread)
	}
	_, err := io.WriteString(w, p.String())
	return err
}

func timeText(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// Answer is an [Overview], a [Pod] or a [Node].
type Answer interface{ WriteText(io.Writer) error }

// WriteJSON also escapes the control characters that JSON allows as they are.
func WriteJSON(w io.Writer, answer Answer) error {
	data, err := json.Marshal(answer)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(w, text.Escape(string(data)))
	return err
}
