package services

// Installed reports whether this machine has the server of a recipe.
func Installed(recipe string) bool {
	switch recipe {
	case "postgres":
		return findPostgres() != ""
	case "redis":
		return findRedis() != ""
	}
	return false
}
