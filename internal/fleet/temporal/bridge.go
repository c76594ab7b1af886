package temporal

import (
	"context"
	"errors"
	"io"
	"net/rpc"
	"net/rpc/jsonrpc"
	"sync"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	sdk "go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"autobuild/internal/config"
	"autobuild/internal/fleet"
)

// Bridge answers a supervisor's calls.
type Bridge struct {
	ctx       context.Context
	settings  config.Fleet
	client    client.Client
	clientErr error // why there is no client

	mu      sync.Mutex
	hosting bool // it is running workflows
}

// streams ends the calls in progress once its input has ended.
type streams struct {
	in io.Reader
	io.WriteCloser
	ended context.CancelFunc
}

func (s streams) Read(p []byte) (int, error) {
	n, err := s.in.Read(p)
	if err != nil {
		s.ended()
	}
	return n, err
}

// ServeBridge answers JSON-RPC until in ends.
func ServeBridge(settings config.Fleet, in io.Reader, out io.WriteCloser) error {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	b := &Bridge{ctx: ctx, settings: settings}
	b.client, b.clientErr = connect(settings, "") // each call reports the error
	server := rpc.NewServer()
	if err := server.Register(b); err != nil {
		return err
	}
	go server.ServeCodec(jsonrpc.NewServerCodec(streams{in, out, cancel}))
	<-ctx.Done()
	return nil
}

// hostWorkflows starts running workflows, unless that is done.
func (b *Bridge) hostWorkflows() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.hosting || b.clientErr != nil {
		return b.clientErr
	}
	worker.SetStickyWorkflowCacheSize(0) // or a job would wait for a supervisor that is gone
	w := worker.New(b.client, b.settings.TaskQueue, worker.Options{
		LocalActivityWorkerOnly: true,
		OnFatalError: func(error) {
			b.mu.Lock()
			defer b.mu.Unlock()
			b.hosting = false
		},
	})
	w.RegisterWorkflowWithOptions(runJob, workflow.RegisterOptions{Name: workflowName})
	err := w.Start()
	b.hosting = err == nil
	return serverError(b.settings, err)
}

// Run starts a job's workflow unless Temporal knows it, and waits for its end. problem says why it failed.
func (b *Bridge) Run(t fleet.Ticket, problem *string) error {
	if err := b.hostWorkflows(); err != nil {
		return err
	}
	run, err := b.client.ExecuteWorkflow(b.ctx, client.StartWorkflowOptions{
		ID:                    t.Job,
		TaskQueue:             b.settings.TaskQueue,
		WorkflowIDReusePolicy: enums.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE,
	}, workflowName, t)
	if err == nil {
		err = run.Get(b.ctx, nil)
	}
	if _, over := errors.AsType[*sdk.WorkflowExecutionError](err); !over {
		return serverError(b.settings, err)
	}
	if failure, ok := errors.AsType[*sdk.ApplicationError](err); ok {
		*problem = failure.Message()
	} else if sdk.IsTimeoutError(err) {
		*problem = "every worker that was given it fell silent"
	}
	return nil
}

// call makes one request to the server, within callTimeout.
func (b *Bridge) call(f func(context.Context) error) error {
	if b.clientErr != nil {
		return b.clientErr
	}
	ctx, cancel := context.WithTimeout(b.ctx, callTimeout)
	defer cancel()
	return serverError(b.settings, f(ctx))
}

// News is the last heartbeat of the worker that has a job.
func (b *Bridge) News(t fleet.Ticket, news *fleet.News) error {
	return b.call(func(ctx context.Context) error {
		about, err := b.client.DescribeWorkflow(ctx, t.Job, "")
		if err != nil {
			return err
		}
		for _, a := range about.RawResponse.GetPendingActivities() {
			news.Waiting = a.GetState() == enums.PENDING_ACTIVITY_STATE_SCHEDULED
			if !news.Waiting {
				news.Worker = a.GetLastWorkerIdentity() // until its first heartbeat
				return converter.GetDefaultDataConverter().FromPayloads(a.GetHeartbeatDetails(), news)
			}
		}
		return nil
	})
}

// End ends a job's workflow, which its worker learns at the next heartbeat.
func (b *Bridge) End(t fleet.Ticket, ended *bool) error {
	return b.call(func(ctx context.Context) error {
		err := b.client.TerminateWorkflow(ctx, t.Job, "", "the supervisor no longer waits for it")
		if _, unknown := errors.AsType[*serviceerror.NotFound](err); unknown {
			err = nil
		}
		*ended = err == nil
		return err
	})
}

// Workers names the workers that have lately asked for jobs of the ticket's kind.
func (b *Bridge) Workers(t fleet.Ticket, names *[]string) error {
	return b.call(func(ctx context.Context) error {
		name := queue(b.settings.TaskQueue, t.Check)
		about, err := b.client.DescribeTaskQueue(ctx, name, enums.TASK_QUEUE_TYPE_ACTIVITY)
		*names = []string{} // JSON-RPC takes null for no result
		for _, poller := range about.GetPollers() {
			*names = append(*names, poller.GetIdentity())
		}
		return err
	})
}
