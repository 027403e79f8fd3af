package cli

import (
	"io"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/lmittmann/tint"
	"golang.org/x/term"

	"github.com/nodemend/nodemend/job/internal/config"
	"github.com/nodemend/nodemend/job/internal/text"
)

func newLogger(queue *logQueue, format config.LogFormat, level slog.Level, mask func(string) string) *slog.Logger {
	printable := func(_ []string, attr slog.Attr) slog.Attr { return printableAttr(attr, format, mask) }
	if format == config.LogJSON {
		return slog.New(slog.NewJSONHandler(&text.EscapingWriter{Out: queue}, &slog.HandlerOptions{Level: level, ReplaceAttr: printable}))
	}
	return slog.New(tint.NewTextHandler(queue, &tint.Options{Level: level, TimeFormat: time.TimeOnly, NoColor: !wantsColour(queue.out), ReplaceAttr: printable}))
}

// printableAttr masks, escapes and bounds the message and each value.
func printableAttr(attr slog.Attr, format config.LogFormat, mask func(string) string) slog.Attr {
	kind := attr.Value.Kind()
	if attr.Key == slog.LevelKey || kind != slog.KindString && kind != slog.KindAny {
		return attr
	}
	written := attr.Value.String()
	mended := text.Bounded(mask(written), text.NoticeBytes)
	if format == config.LogText && attr.Key == slog.MessageKey {
		// The message is not quoted, and a second line could pass for the summary.
		mended = strings.ReplaceAll(mended, "\n", `\n`)
	}
	if mended == written {
		return attr
	}
	return slog.String(attr.Key, mended)
}

func isTerminal(w io.Writer) bool {
	file, isFile := w.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd()))
}

func wantsColour(w io.Writer) bool {
	return isTerminal(w) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}
