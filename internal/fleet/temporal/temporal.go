// Package temporal is the fleet's use of Temporal: queues, heartbeats and
// retries. It alone imports the SDK, and only autobuild-fleet imports it.
package temporal

import (
	"time"

	sdk "go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"autobuild/internal/fleet"
)

// The names of the one workflow and its one activity.
const (
	workflowName = "autobuild-job-1"
	activityName = "autobuild-do-1"
)

// callTimeout bounds a call that does not wait for a job.
const callTimeout = 10 * time.Second

// queue is where workers find jobs. Checks have their own, so that they never wait behind sessions.
func queue(name string, checks bool) string {
	if checks {
		return name + "-checks"
	}
	return name + "-sessions"
}

// runJob is the workflow. Supervisors run it, so that no worker's end can hold it up.
func runJob(ctx workflow.Context, t fleet.Ticket) error {
	const unlimited = 365 * 24 * time.Hour // sessions and checks keep their own limits
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue:           queue(workflow.GetInfo(ctx).TaskQueueName, t.Check),
		StartToCloseTimeout: unlimited,
		HeartbeatTimeout:    t.Timeout,
		RetryPolicy: &sdk.RetryPolicy{
			InitialInterval: t.Interval(),
			MaximumInterval: t.Timeout,
			MaximumAttempts: 8,
		},
	})
	return workflow.ExecuteActivity(ctx, activityName, t).Get(ctx, nil)
}
