package main

import (
	"bytes"
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/deploy/lab/internal/proc"
	"github.com/nodemend/nodemend/deploy/lab/picture"
)

const (
	pictureColumns = 120
	pictureRun     = "kubectl nodemend run -o text --log-level warn"
	pictureTitle   = "A node moves. One run opens an incident and says what is left, and the next one closes it"
)

// draw saves a picture of one incident, from its opening to its closing. nodemend is installed, so no command needs a flag for that.
func (d demo) draw(ctx context.Context, file string) error {
	if err := d.install(ctx); err != nil {
		return err
	}
	if err := d.record(ctx); err != nil {
		return err
	}
	terminal := &picture.Terminal{Columns: pictureColumns}
	if err := d.cluster.SetAddresses(ctx, movedNode.Name, newAddress); err != nil {
		return err
	}
	terminal.Comment(movedNode.Name + " has a new address. The next run opens an incident, and heals the pods that you have selected.")
	if err := d.show(ctx, terminal, pictureRun); err != nil {
		return err
	}
	if err := d.pasteEntry(ctx); err != nil {
		return err
	}
	terminal.Blank()
	terminal.Comment("The hint's line goes into the policy. The next run heals the rest, and closes the incident.")
	if err := d.show(ctx, terminal, pictureRun); err != nil {
		return err
	}
	fmt.Println("\nWriting", file)
	return os.WriteFile(file, terminal.SVG(pictureTitle), 0o644) //nolint:gosec // It is part of the manual.
}

// install applies the shipped manifests with the demo's policy, and makes the binary a plugin of kubectl.
func (d demo) install(ctx context.Context) error {
	binary, err := filepath.Abs(d.binary)
	if err != nil {
		return err
	}
	if err := os.Symlink(binary, filepath.Join(d.cluster.Dir, "kubectl-nodemend")); err != nil {
		return err
	}
	if _, err := d.shell(ctx, "kubectl apply -k deploy"); err != nil {
		return err
	}
	return d.installPolicy(ctx)
}

func (d demo) installPolicy(ctx context.Context) error {
	_, err := d.shell(ctx, `kubectl -n nodemend create configmap nodemend-policy --from-file="$1" --dry-run=client -o yaml | kubectl replace -f -`, d.policy)
	return err
}

// pasteEntry adds the entry that explain suggests to the installed policy.
func (d demo) pasteEntry(ctx context.Context) error {
	output, err := d.shell(ctx, "kubectl nodemend explain")
	if err != nil {
		return err
	}
	entry := suggestedEntry.FindString(output)
	if entry == "" {
		return fmt.Errorf("explain has no entry to paste:\n%s", output)
	}
	if err := os.WriteFile(d.policy, fmt.Appendf(nil, "%sworkloads:\n  %s\n", policyFile, entry), 0o600); err != nil {
		return err
	}
	return d.installPolicy(ctx)
}

// show runs a command, and adds it to the terminal with all that it printed.
func (d demo) show(ctx context.Context, terminal *picture.Terminal, command string) error {
	output, err := d.shell(ctx, command)
	if err != nil {
		return err
	}
	server, err := url.Parse(d.cluster.AdminConfig.Host)
	if err != nil {
		return err
	}
	if strings.Contains(output, d.cluster.Dir) {
		return fmt.Errorf("%s printed a path of this machine:\n%s", command, output)
	}
	// The lab's port is random, so the picture has the usual one.
	terminal.Command(command, strings.ReplaceAll(output, server.Host, server.Hostname()+":6443"))
	return nil
}

// shell runs a script as the administrator, and returns both of its streams as a terminal would show them.
func (d demo) shell(ctx context.Context, script string, args ...string) (string, error) {
	var output bytes.Buffer
	cmd := exec.Command("sh", append([]string{"-ec", script, "sh"}, args...)...)
	cmd.Stdout, cmd.Stderr = &output, &output
	cmd.Env = append(lab.Environ(),
		"KUBECONFIG="+d.cluster.AdminKubeconfig,
		"KUBECACHEDIR="+filepath.Join(d.cluster.Dir, "kubectl-cache"),
		"PATH="+d.cluster.Dir+string(os.PathListSeparator)+os.Getenv("PATH"))
	if err := proc.Run(ctx, cmd); err != nil {
		return "", fmt.Errorf("%s: %w\n%s", script, err, &output)
	}
	return output.String(), nil
}
