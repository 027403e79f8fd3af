// Contender reads lists in one of the ways that nodemend is compared with. It
// prints the bytes that the floor read, or the nodes and pods that another way saw.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/url"
	"os"
	"path"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/clientcmd"
)

type way func(ctx context.Context, client rest.Interface, uri *url.URL) (int, error)

var ways = map[string]way{"floor": discard, "list": list, "informers": inform}

func main() {
	if len(os.Args) < 4 || ways[os.Args[1]] == nil {
		log.Fatal("usage: contender floor|list|informers KUBECONFIG URI...")
	}
	if err := run(os.Args[1], os.Args[2], os.Args[3:]); err != nil {
		log.Fatal(err)
	}
}

// run makes the lists in turn, as nodemend must, since no pod may be newer than
// the nodes. Informers start together, as they do in a controller.
func run(name, kubeconfig string, uris []string) error {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return err
	}
	config.ContentType, config.QPS = runtime.ContentTypeProtobuf, -1
	if name == "floor" {
		config.NextProtos = []string{"http/1.1"} // the cheaper protocol, which nodemend uses too
	}
	client, err := corev1client.NewForConfig(config)
	if err != nil {
		return err
	}
	var group errgroup.Group
	if name != "informers" {
		group.SetLimit(1)
	}
	var total atomic.Int64
	for _, uri := range uris {
		group.Go(func() error {
			parsed, err := url.Parse(uri)
			if err != nil {
				return err
			}
			count, err := ways[name](context.Background(), client.RESTClient(), parsed)
			total.Add(int64(count))
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	fmt.Println(total.Load())
	return nil
}

func discard(ctx context.Context, client rest.Interface, uri *url.URL) (int, error) {
	body, err := client.Get().RequestURI(uri.String()).Stream(ctx)
	if err != nil {
		return 0, err
	}
	defer body.Close()
	// The wrapper hides the 8 KiB buffer of io.Discard, which would slow the floor.
	size, err := io.CopyBuffer(struct{ io.Writer }{io.Discard}, body, make([]byte, 256<<10))
	return int(size), err
}

func list(ctx context.Context, client rest.Interface, uri *url.URL) (int, error) {
	object, err := client.Get().RequestURI(uri.String()).Do(ctx).Get()
	switch list := object.(type) {
	case *corev1.NodeList:
		return len(list.Items), err
	case *corev1.PodList:
		return len(list.Items), err
	}
	return 0, err
}

func inform(ctx context.Context, client rest.Interface, uri *url.URL) (int, error) {
	resource := path.Base(uri.Path)
	example := map[string]runtime.Object{"nodes": &corev1.Node{}, "pods": &corev1.Pod{}}[resource]
	if example == nil {
		return list(ctx, client, uri)
	}
	source := cache.NewFilteredListWatchFromClient(client, resource, metav1.NamespaceAll, func(options *metav1.ListOptions) {
		options.LabelSelector, options.FieldSelector = uri.Query().Get("labelSelector"), uri.Query().Get("fieldSelector")
	})
	informer := cache.NewSharedIndexInformer(source, example, 0, cache.Indexers{})
	go informer.RunWithContext(ctx)
	<-informer.HasSyncedChecker().Done()
	return len(informer.GetStore().ListKeys()), nil
}
