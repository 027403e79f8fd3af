// Package installed reads the settings and the policy of the CronJob in a cluster, with the caller's rights.
package installed

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/config"
)

// shippedName is that of the CronJob and of its container. kustomize may add a prefix or a suffix to the first.
const shippedName = "nodemend"

var cronJobs = cluster.Resource{Group: "batch", Version: "v1", Plural: "cronjobs", Kind: "CronJob"}

// ErrNone is the error of [Find] where nodemend is not installed.
var ErrNone = errors.New("no CronJob of nodemend is installed")

// ErrNotSearched comes with [ErrNone] if the caller may not look in the other namespaces.
var ErrNotSearched = errors.New("you may not list those of the other namespaces")

// CronJob is as much of one as decides what its runs do.
type CronJob struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     struct {
		Suspend     bool `json:"suspend"`
		JobTemplate struct {
			Spec struct {
				Template corev1.PodTemplateSpec `json:"template"`
			} `json:"spec"`
		} `json:"jobTemplate"`
	} `json:"spec"`
}

// Find returns the CronJob that makes the scheduled runs. If the client's namespace has none
// and anywhere is set, it looks in the others, provided that the caller may.
func Find(ctx context.Context, client *cluster.Client, anywhere bool) (*CronJob, error) {
	// By name first, which needs no right to list.
	job, err := cluster.Get[CronJob](ctx, client, cronJobs.Named(client.Namespace, shippedName))
	switch {
	case err == nil && job.container() != nil:
		return job, nil
	case err != nil && !apierrors.IsNotFound(err):
		return nil, err
	}
	found, err := listScheduled(ctx, client, client.Namespace)
	if err == nil && len(found) == 0 && anywhere {
		found, err = listScheduled(ctx, client, metav1.NamespaceAll)
		if apierrors.IsForbidden(err) {
			return nil, fmt.Errorf("%w in namespace %s, and %w", ErrNone, client.Namespace, ErrNotSearched)
		}
	}
	switch {
	case err != nil:
		return nil, err
	case len(found) == 0:
		return nil, fmt.Errorf("%w in namespace %s", ErrNone, client.Namespace)
	case len(found) > 1:
		return nil, fmt.Errorf("%s and %s both run nodemend", found[0], found[1])
	}
	return found[0], nil
}

// listScheduled leaves out suspended CronJobs, unless there are no others.
func listScheduled(ctx context.Context, client *cluster.Client, namespace string) ([]*CronJob, error) {
	var active, suspended []*CronJob
	err := cluster.List(ctx, client, cronJobs.In(namespace), cluster.Filter{}, func(job *CronJob) {
		switch {
		case !job.makesScheduledRuns():
		case job.Spec.Suspend:
			suspended = append(suspended, new(*job))
		default:
			active = append(active, new(*job))
		}
	})
	if len(active) == 0 {
		return suspended, err
	}
	return active, err
}

func (c *CronJob) String() string {
	return cronJobs.Named(c.Metadata.Namespace, c.Metadata.Name).String()
}

func (c *CronJob) pod() *corev1.PodTemplateSpec { return &c.Spec.JobTemplate.Spec.Template }

// container returns nil if none is nodemend's.
func (c *CronJob) container() *corev1.Container {
	containers := c.pod().Spec.Containers
	if i := slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == shippedName }); i >= 0 {
		return &containers[i]
	}
	if len(containers) == 1 && (c.Metadata.Name == shippedName || c.pod().Labels["app.kubernetes.io/name"] == shippedName) {
		return &containers[0]
	}
	return nil
}

// makesScheduledRuns is false for the maintenance template, and for a CronJob of another command, such as backup.
func (c *CronJob) makesScheduledRuns() bool {
	if c.container() == nil || strings.Contains(c.Metadata.Name, shippedName+"-maintenance") {
		return false
	}
	command := config.CommandOf(c.args())
	return command == "" || command == "run"
}

// args leaves out the program's name.
func (c *CronJob) args() []string {
	container := c.container()
	if len(container.Command) == 0 {
		return container.Args
	}
	return slices.Concat(container.Command[1:], container.Args)
}
