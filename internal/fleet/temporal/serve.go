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
	halt   context.Context // see Serve
}

// Dial checks that the worker's settings reach Temporal.
func Dial(ctx context.Context, w *worker.Worker) (*Server, error) {
	settings := w.Config.Fleet
	c, err := connect(settings, w.Name)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	_, err = c.DescribeTaskQueue(ctx, queue(settings.TaskQueue, false), enums.TASK_QUEUE_TYPE_ACTIVITY)
	if err != nil {
		return nil, serverError(settings, err)
	}
	return &Server{worker: w, client: c}, nil
}

// Serve takes jobs until drain ends, and returns once those that it took are
// over. When halt ends, their work is pushed as it is, for another worker to carry on.
func (s *Server) Serve(drain, halt context.Context, sessions, checks int) error {
	s.halt = halt
	drain, fail := context.WithCancelCause(drain)
	defer fail(nil)
	settings := s.worker.Config.Fleet
	slotsByQueue := map[string]int{
		queue(settings.TaskQueue, false): sessions,
		queue(settings.TaskQueue, true):  checks,
	}
	var pollers sync.WaitGroup
	for name, slots := range slotsByQueue {
		if slots == 0 {
			continue
		}
		poller := s.newPoller(name, slots, fail)
		if err := poller.Start(); err != nil {
			fail(err)
			break
		}
		pollers.Go(func() {
			<-drain.Done()
			poller.Stop()
		})
	}
	s.worker.Events.Say(event.Note, "", fmt.Sprintf("worker %s is ready for %s and %s at once",
		s.worker.Name, text.Count(sessions, "session"), text.Count(checks, "check")))
	pollers.Wait()
	if err := context.Cause(drain); !errors.Is(err, context.Canceled) {
		return serverError(settings, err)
	}
	return nil
}

// newPoller takes up to slots jobs at once from a queue.
func (s *Server) newPoller(queue string, slots int, onFatal func(error)) sdkworker.Worker {
	poller := sdkworker.New(s.client, queue, sdkworker.Options{
		DisableWorkflowWorker:              true,
		MaxConcurrentActivityExecutionSize: slots,
		WorkerStopTimeout:                  math.MaxInt64 / 2, // Stop waits for the jobs, and halt ends them
		OnFatalError:                       onFatal,
	})
	poller.RegisterActivityWithOptions(s.doJob, activity.RegisterOptions{Name: activityName})
	return poller
}

// doJob is the activity.
func (s *Server) doJob(activityCtx context.Context, t fleet.Ticket) error {
	ctx, stopJob := context.WithCancel(s.halt)
	defer stopJob()
	var news atomic.Pointer[fleet.News]
	news.Store(&fleet.News{Worker: s.worker.Name})

	// Heartbeats go on after a halt, while the work is pushed.
	heartbeats, stopHeartbeats := context.WithCancel(context.Background())
	defer stopHeartbeats()
	go func() {
		s.sendHeartbeats(heartbeats, t, activity.GetInfo(activityCtx).TaskToken, &news)
		stopJob()
	}()

	err := s.worker.Do(ctx, t, func(n fleet.News) { news.Store(&n) })
	if err == nil {
		return nil
	}
	_, refused := errors.AsType[workspace.Refusal](err)
	message := "worker " + s.worker.Name + ": " + text.Head(text.Redact(err.Error()), 1000)
	return sdk.NewApplicationErrorWithOptions(message, "", sdk.ApplicationErrorOptions{NonRetryable: refused})
}

// sendHeartbeats goes on until the job is no longer this worker's. The SDK's own heartbeats
// would give a session up at the first that fails, and these outlast a restart of the server.
func (s *Server) sendHeartbeats(ctx context.Context, t fleet.Ticket, token []byte, news *atomic.Pointer[fleet.News]) {
	ticker := time.NewTicker(t.Interval())
	defer ticker.Stop()
	lastHeard := time.Now()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		call, cancel := context.WithTimeout(ctx, max(t.Timeout/2, time.Second))
		err := s.client.RecordActivityHeartbeat(call, token, news.Load())
		cancel()
		if err == nil {
			lastHeard = time.Now()
			continue
		}
		_, gone := errors.AsType[*serviceerror.NotFound](err)
		if gone || sdk.IsCanceledError(err) || time.Since(lastHeard) > t.Timeout {
			return
		}
	}
}
