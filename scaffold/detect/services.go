package detect

import (
	"path"
	"slices"
	"strings"

	"autobuild/internal/text"
)

// The services that autobuild can start by name.
const (
	postgres = "postgres"
	redis    = "redis"
)

// serviceOf names the server in a container image.
func serviceOf(image string) string {
	name, _, _ := strings.Cut(image, "@")
	name, _, _ = strings.Cut(path.Base(name), ":")
	switch {
	case oneOf(name, "postgres postgresql postgis pgvector"):
		return postgres
	case oneOf(name, "redis redis-stack redis-stack-server valkey"):
		return redis
	}
	return name
}

// serves reports whether one of the images is of a service that will be started.
func (f *finder) serves(service string, images []string) bool {
	wanted := slices.ContainsFunc(images, func(image string) bool { return serviceOf(image) == service })
	return wanted && f.Serves != nil && f.Serves(service)
}

func (f *finder) addService(image, why string) {
	service := serviceOf(image)
	switch {
	case image == "" || slices.Contains(Values(f.plan.Services), service):
	case !oneOf(service, postgres+" "+redis):
		f.leaveOut("the service "+service, why+"; if yours do too, list the command that starts it under services")
	case !f.serves(service, []string{image}):
		why += ", but its server was not found; install it, and list it under services"
		f.leaveOut("the service "+service, why)
	default:
		f.plan.Services = append(f.plan.Services, Choice{Value: service, Why: why})
	}
}

// servicesOfJob takes the services of a job whose tests could run here.
func (f *finder) servicesOfJob(j job, statements []statement) {
	runsTests := slices.ContainsFunc(statements, func(s statement) bool {
		return s.does(tests) && f.objection(s.trace) == ""
	})
	if !runsTests {
		return
	}
	for _, image := range j.images {
		f.addService(image, j.file+": the tests of the "+j.name+" job use it")
	}
	composes := slices.ContainsFunc(statements, func(s statement) bool {
		return strings.Contains(s.command, "compose")
	})
	f.testsNeedNoCompose = f.testsNeedNoCompose || !composes
}

// servicesOfCompose takes the databases of a Compose file, unless CI shows that the tests do without it.
func (f *finder) servicesOfCompose() {
	if f.testsNeedNoCompose || !(trace{calls: f.work()}).does(tests) {
		return
	}
	for _, dir := range f.parts.folders() {
		folder := f.top.at(dir)
		for _, name := range folder.glob("compose.y*ml", "docker-compose.y*ml") {
			services := f.readYAML(folder.path(name)).child("services")
			for _, key := range services.keys() {
				image := services.child(key).text("image")
				if oneOf(serviceOf(image), "postgres redis mysql mariadb mongo") {
					f.addService(image, folder.path(name)+": the project runs with it")
				}
			}
		}
	}
}

var databaseVariable = text.Pattern(`(?:^|_)(?:DB|DATABASE|POSTGRES|POSTGRESQL|PG)_*([A-Z]+)$`)

// postgresVariables has the service's variable for the last word of a project's own.
var postgresVariables = map[string]string{
	"HOST": "PGHOST", "HOSTNAME": "PGHOST", "SERVER": "PGHOST", "PORT": "PGPORT",
	"USER": "PGUSER", "USERNAME": "PGUSER", "PASSWORD": "PGPASSWORD", "PASS": "PGPASSWORD",
	"NAME": "PGDATABASE", "DB": "PGDATABASE", "DATABASE": "PGDATABASE",
}

// serviceVariable names the variable in which a started service gives what one of CI's holds, or is "".
func (f *finder) serviceVariable(name, value string, images []string) string {
	field := databaseVariable().FindStringSubmatch(name)
	switch {
	case strings.HasPrefix(value, "redis://") && f.serves(redis, images):
		return "REDIS_URL"
	case name == "REDIS_HOST" && f.serves(redis, images):
		return name // CI's is the name of a container, and the usual default is right
	case !f.serves(postgres, images):
		return ""
	case strings.HasPrefix(value, "postgres") && strings.Contains(value, "://"):
		return "DATABASE_URL"
	case field != nil:
		return postgresVariables[field[1]]
	}
	return ""
}
