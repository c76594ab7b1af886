package doctor

import "context"

// refs checks autobuild's records and branches for damage.
func (e *exam) refs(ctx context.Context) {
	if e.Quick && !e.DryRun { // a run has fixed them already
		return
	}
	damage, err := e.p.Damage(ctx)
	if e.failed(err) {
		return
	}
	for _, d := range damage {
		level := Fail
		if d.Fixable {
			level = Warn
		}
		e.add(level, "%s", d.Problem()).suggest(d.Fix)
	}
	e.otherwisePass("no record or branch of autobuild's is damaged")
}
