package sink

import (
	"context"
	"net/http"
	"time"
)

// clockTolerance is the difference that is not worth a second request. A Date has only whole seconds.
const clockTolerance = 5 * time.Second

// clock is a sink's. Alertmanager and Prometheus compare the times that they are sent with their own.
type clock struct {
	// ahead is how far it is ahead of this machine's. It is 0 until a reply shows otherwise.
	ahead time.Duration
}

func (c *clock) follow(reply http.Header) {
	date, err := http.ParseTime(reply.Get("Date"))
	if err != nil {
		return
	}
	if ahead := time.Until(date.Add(time.Second / 2)); (ahead - c.ahead).Abs() > clockTolerance {
		c.ahead = ahead
	}
}

// callOnItsClock sends a request that holds times, and sends it again if the reply shows that the sink's clock
// is not where it was thought to be. build gets what to add to a time from a clock that is skew ahead of this machine's.
func (t target) callOnItsClock(ctx context.Context, skew time.Duration, build func(shift time.Duration) request) error {
	send := func() error { return t.call(ctx, build((t.clock.ahead - skew).Round(time.Second))) }
	assumed := t.clock.ahead
	if err := send(); err != nil || t.clock.ahead == assumed {
		return err
	}
	return send()
}
