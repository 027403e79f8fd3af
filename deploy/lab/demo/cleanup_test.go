package main

import (
	"bufio"
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/deploy/lab/internal/proc"
)

const runMain = "LAB_TEST_RUN_MAIN"

func TestMain(m *testing.M) {
	if os.Getenv(runMain) != "" {
		main()
		return
	}
	m.Run()
}

func TestNothingIsLeftBehind(t *testing.T) {
	binary := filepath.Join(t.TempDir(), "nodemend")
	if _, err := proc.Output(t.Context(), exec.Command("go", "build", "-buildvcs=false", "-o", binary, "github.com/nodemend/nodemend")); err != nil {
		t.Fatal(err)
	}
	for name, signal := range map[string]syscall.Signal{"Ctrl-C": syscall.SIGINT, "SIGKILL": syscall.SIGKILL} {
		t.Run(name, func(t *testing.T) {
			pid, dir := startLab(t, binary)
			var children []int
			for child, parent := range livingProcesses(t) {
				if parent == pid {
					children = append(children, child)
				}
			}
			if len(children) < 2 {
				t.Fatalf("the lab has %d children, want etcd and kube-apiserver among them", len(children))
			}

			// To the whole group, as a terminal sends it.
			if err := syscall.Kill(-pid, signal); err != nil {
				t.Fatal(err)
			}
			err := lab.WaitFor(t.Context(), "the lab and its children to end", func(context.Context) (bool, error) {
				living := livingProcesses(t)
				for _, process := range append(children, pid) {
					if _, alive := living[process]; alive {
						return false, nil
					}
				}
				return true, nil
			})
			if err != nil {
				t.Fatal(err)
			}
			if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
				t.Errorf("%s is still there (%v)", dir, err)
			}
		})
	}
}

// startLab runs what make lab runs, and returns once the cluster is up.
func startLab(t *testing.T, binary string) (pid int, dir string) {
	t.Helper()
	output, input, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = output.Close() })
	cmd := exec.Command(os.Args[0], "-stay", "-nodemend", binary)
	cmd.Env = append(os.Environ(), runMain+"=1")
	cmd.Stdout, cmd.Stderr = input, os.Stderr
	process, err := proc.Start(cmd)
	_ = input.Close()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(process.Kill)
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if kubeconfig, ok := strings.CutPrefix(lines.Text(), "Administrator's kubeconfig: "); ok {
			if _, err := os.Stat(kubeconfig); err != nil {
				t.Fatal(err)
			}
			dir = filepath.Dir(kubeconfig)
		}
		if lines.Text() == howToStop && dir != "" {
			return cmd.Process.Pid, dir
		}
	}
	t.Fatal("the lab ended before it was up")
	return 0, ""
}

// livingProcesses maps every process to its parent. A zombie has ended, so it is left out.
func livingProcesses(t *testing.T) map[int]int {
	t.Helper()
	table, err := exec.Command("ps", "-A", "-o", "pid=", "-o", "ppid=", "-o", "stat=").Output()
	if err != nil {
		t.Fatal(err)
	}
	parents := map[int]int{}
	for line := range strings.Lines(string(table)) {
		fields := strings.Fields(line)
		pid, pidErr := strconv.Atoi(fields[0])
		parent, parentErr := strconv.Atoi(fields[1])
		if err := errors.Join(pidErr, parentErr); err != nil {
			t.Fatal(err)
		}
		if !strings.HasPrefix(fields[2], "Z") {
			parents[pid] = parent
		}
	}
	return parents
}
