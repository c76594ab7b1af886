package temporal

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	sdk "go.temporal.io/sdk/temporal"
	sdkworker "go.temporal.io/sdk/worker"

	"autobuild/internal/event"
	"autobuild/internal/fleet"
	"autobuild/internal/fleet/worker"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
)

// Server feeds a worker from Temporal's queues.
type Server struct {
	worker *worker.Worker
	client client.Client
	halt   context.Context
}

// Dial checks that the worker's settings reach Temporal.
func Dial(ctx context.Context, w *worker.Worker) (*Server, error) {
	settings := w.Config.Fleet
	c, err := connect(settings, w.Name)
	if err == nil {
		ctx, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		_, err = c.DescribeTaskQueue(ctx, queue(settings.TaskQueue, false), enums.TASK_QUEUE_TYPE_ACTIVITY)
		err = serverError(settings, err)
	}
	return &Server{worker: w, client: c}, err
}

// Serve takes jobs until drain ends, and returns once those that it took are
// over. When halt ends, their work is pushed as it is, for another worker to carry on.
func (s *Server) Serve(drain, halt context.Context, sessions, checks int) error {
	s.halt = halt
	drain, fail := context.WithCancelCause(drain)
	defer fail(nil)
	var pollers sync.WaitGroup
	for forChecks, slots := range map[bool]int{false: sessions, true: checks} {
		if slots == 0 {
			continue
		}
		w := sdkworker.New(s.client, queue(s.worker.Config.Fleet.TaskQueue, forChecks), sdkworker.Options{
			DisableWorkflowWorker: true, MaxConcurrentActivityExecutionSize: slots, WorkerStopTimeout: math.MaxInt64 / 2, OnFatalError: fail,
		})
		w.RegisterActivityWithOptions(s.do, activity.RegisterOptions{Name: activityName})
		if err := w.Start(); err != nil {
			fail(err)
			break
		}
		pollers.Go(func() {
			<-drain.Done()
			w.Stop()
		})
	}
	s.worker.Events.Say(event.Note, "", fmt.Sprintf("worker %s is ready for %s and %s at once", s.worker.Name, text.Count(sessions, "session"), text.Count(checks, "check")))
	pollers.Wait()
	if err := context.Cause(drain); !errors.Is(err, context.Canceled) {
		return serverError(s.worker.Config.Fleet, err)
	}
	return nil
}

// do is the activity.
func (s *Server) do(task context.Context, t fleet.Ticket) error {
	ctx, stop := context.WithCancel(s.halt)
	defer stop()
	var news atomic.Pointer[fleet.News]
	news.Store(&fleet.News{Worker: s.worker.Name})
	beating, over := context.WithCancel(context.Background())
	defer over()
	go func() {
		s.beat(beating, t, activity.GetInfo(task).TaskToken, &news)
		stop()
	}()
	err := s.worker.Do(ctx, t, func(n fleet.News) { news.Store(&n) })
	if err == nil {
		return nil
	}
	_, refused := errors.AsType[workspace.Refusal](err)
	return sdk.NewApplicationErrorWithOptions("worker "+s.worker.Name+": "+text.Head(text.Redact(err.Error()), 1000), "", sdk.ApplicationErrorOptions{NonRetryable: refused})
}

// beat sends heartbeats until the job is no longer this worker's. The SDK's own
// would give a session up at the first that fails, and these outlast a restart of the server.
func (s *Server) beat(ctx context.Context, t fleet.Ticket, token []byte, news *atomic.Pointer[fleet.News]) {
	ticker := time.NewTicker(t.Beat())
	defer ticker.Stop()
	for heard := time.Now(); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		call, cancel := context.WithTimeout(ctx, max(t.Timeout/2, time.Second))
		err := s.client.RecordActivityHeartbeat(call, token, news.Load())
		cancel()
		if _, gone := errors.AsType[*serviceerror.NotFound](err); err == nil {
			heard = time.Now()
		} else if gone || sdk.IsCanceledError(err) || time.Since(heard) > t.Timeout {
			return
		}
	}
}
