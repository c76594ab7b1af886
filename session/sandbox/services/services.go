// Package services starts the servers that a command needs, runs the command, and ends them.
//
// Our own program does that from inside the command's sandbox. So the servers share its loopback and its limits,
// whatever the kind of sandbox, and cannot outlive it. Their data is in a folder that can serve several commands.
//
// It is not part of autobuild's library: its names may change in any release.
package services

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"autobuild/internal/text"
)

const (
	// Word goes between our program and the command.
	Word = "internal-services"
	// ExitCannotStart is the status if a service does not start. It is the shell's for a program that it cannot run.
	ExitCannotStart = 126

	variable = "AUTOBUILD_SERVICE_ORDERS"
)

// Orders say what to start.
type Orders struct {
	Services List
	Data     string   // the folder in which each service has its own
	EnvFiles []string // the project's, from the working directory; later ones win
	// Password is set where the loopback is the machine's own. There the servers also take free ports.
	Password string
	Patience time.Duration // how long each service may take to be ready
}

// Variable carries the orders into the sandbox.
func (o Orders) Variable() string {
	data, _ := json.Marshal(o) // it holds only text and numbers
	return variable + "=" + string(data)
}

func (o Orders) sharesLoopback() bool { return o.Password != "" }

// recipe is a server that we know how to start.
type recipe struct {
	title     string
	usualPort int
	variables string // those that lead to it
	start     func(*server) error
}

var recipes = map[string]recipe{
	"postgres": {"PostgreSQL", 5432, "DATABASE_URL PGHOST PGPORT PGUSER PGPASSWORD PGDATABASE", startPostgres},
	"redis":    {"Redis", 6379, "REDIS_URL", startRedis},
}

// List is the names of recipes, and shell commands.
type List []string

// Parse reads the setting as people type it.
func Parse(entries []string) (list List) {
	for _, entry := range entries {
		entry = strings.TrimSpace(entry)
		name := strings.Replace(strings.ToLower(entry), "postgresql", "postgres", 1)
		switch {
		case isRecipe(name) && !slices.Contains(list, name):
			list = append(list, name)
		case !isRecipe(name) && entry != "":
			list = append(list, entry)
		}
	}
	return list
}

func isRecipe(entry string) bool { return recipes[entry].start != nil }

// Recipes leaves out the shell commands. What is left needs nothing of the project's.
func (l List) Recipes() List {
	return slices.DeleteFunc(slices.Clone(l), func(entry string) bool { return !isRecipe(entry) })
}

// HasCommand reports whether any service is a shell command.
func (l List) HasCommand() bool { return len(l.Recipes()) < len(l) }

// portVariable names the port of the shell command at an index.
func (l List) portVariable(i int) string {
	earlier := i - len(l[:i].Recipes())
	if earlier == 0 {
		return "SERVICE_PORT"
	}
	return "SERVICE_PORT_" + strconv.Itoa(earlier+1)
}

func (l List) variablesOf(i int) []string {
	if isRecipe(l[i]) {
		return strings.Fields(recipes[l[i]].variables)
	}
	return []string{l.portVariable(i)}
}

// Variables names those that the services always set.
func (l List) Variables() (names []string) {
	for i := range l {
		names = append(names, l.variablesOf(i)...)
	}
	return names
}

// Describe has a line for each service, which says how to reach it.
func (l List) Describe() (lines []string) {
	for i, entry := range l {
		lines = append(lines, fmt.Sprintf("%s: $%s", Title(entry), strings.Join(l.variablesOf(i), ", $")))
	}
	return lines
}

// Title is what a message calls a service.
func Title(entry string) string {
	if isRecipe(entry) {
		return recipes[entry].title
	}
	return "`" + text.Head(text.Redact(text.Line(entry)), 100) + "`"
}
