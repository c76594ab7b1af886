package config

import (
	"testing"

	"autobuild/integrate/forge/hosts"
)

// The forges are in a higher layer, so the setting cannot take its values from their list.
func TestForgeSettingNamesEveryForge(t *testing.T) {
	got := specFromTable("forge", "").rules
	if want := "omitempty," + oneOf(hosts.Kinds()); got != want {
		t.Errorf("in specs.go the rules of forge are %q, want %q", got, want)
	}
}
