package proc

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"
)

const beParent = "PROC_TEST_BE_PARENT"

func TestMain(m *testing.M) {
	if os.Getenv(beParent) == "" {
		m.Run()
		return
	}
	child := exec.Command("/bin/sh", "-c", "sleep 300 & read -r go; echo started; wait")
	child.Stdout = os.Stdout
	guarded, err := child.StdinPipe()
	if err != nil {
		panic(err)
	}
	process, err := Start(child)
	if err != nil {
		panic(err)
	}
	_ = guarded.Close() // The child speaks only once Start has set its guard.
	<-process.Done()
}

// No parent-death signal reaches a grandchild, so this tests the guard, which is all that macOS has.
func TestGrandchildEndsWhenTheParentIsKilled(t *testing.T) {
	output, input, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer output.Close()
	cmd := exec.Command(os.Args[0])
	cmd.Env, cmd.Stdout = append(os.Environ(), beParent+"=1"), input
	parent, err := Start(cmd)
	_ = input.Close()
	if err != nil {
		t.Fatal(err)
	}
	defer parent.Kill()
	if err := output.SetReadDeadline(time.Now().Add(time.Minute)); err != nil {
		t.Fatal(err)
	}
	if _, err := bufio.NewReader(output).ReadString('\n'); err != nil {
		t.Fatal(err)
	}

	parent.Kill()
	// The pipe ends only when the last process that inherited it has.
	if _, err := io.ReadAll(output); err != nil {
		t.Errorf("a descendant lives on: %v", err)
	}
}
