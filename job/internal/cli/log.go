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

func newLogger(output *logOutput, format config.LogFormat, level slog.Level) *slog.Logger {
	colour := wantsColour(output.out)
	output.direct = slog.New(newLogHandler(output.out, format, slog.LevelWarn, colour))
	return slog.New(newLogHandler(logLines{output}, format, level, colour))
}

func newLogHandler(w io.Writer, format config.LogFormat, level slog.Level, colour bool) slog.Handler {
	if format == config.LogJSON {
		return slog.NewJSONHandler(&text.EscapingWriter{Out: w}, &slog.HandlerOptions{Level: level, ReplaceAttr: printableAttr})
	}
	return tint.NewTextHandler(w, &tint.Options{Level: level, TimeFormat: time.TimeOnly, NoColor: !colour, ReplaceAttr: printableTextAttr})
}

// printableAttr escapes and bounds the message and each value.
func printableAttr(_ []string, attr slog.Attr) slog.Attr {
	kind := attr.Value.Kind()
	if attr.Key == slog.LevelKey || kind != slog.KindString && kind != slog.KindAny {
		return attr
	}
	written := attr.Value.String()
	if mended := text.Bounded(written, text.NoticeBytes); mended != written {
		return slog.String(attr.Key, mended)
	}
	return attr
}

// printableTextAttr also keeps the message, which is not quoted, on one line. A second could pass for the summary.
func printableTextAttr(groups []string, attr slog.Attr) slog.Attr {
	attr = printableAttr(groups, attr)
	if attr.Key == slog.MessageKey {
		return slog.String(attr.Key, strings.ReplaceAll(attr.Value.String(), "\n", `\n`))
	}
	return attr
}

func wantsColour(w io.Writer) bool {
	file, isFile := w.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}
