package main

import (
	"errors"
	"fmt"
	"slices"

	"autobuild/backlog/store"
	"autobuild/internal/git"
)

// explainDamage replaces an error about a damaged ref of ours with a list of all of them, each with its fix.
func (a *app) explainDamage(err error) error {
	broken, isBroken := errors.AsType[git.BrokenRefError](err)
	if !isBroken || a.opened == nil {
		return err
	}
	damage, searchErr := a.opened.Damage(a.ctx)
	if !slices.ContainsFunc(damage, func(d store.Damage) bool { return d.Ref == broken.Ref }) {
		return errors.Join(err, searchErr)
	}
	var all error
	for _, d := range damage {
		all = errors.Join(all, fmt.Errorf("%s; %s", d.Problem(), d.Fix))
	}
	return all
}
