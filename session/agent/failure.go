package agent

import (
	"net/http"
	"strings"
)

// Failure says why an agent gave up.
type Failure string

// The failures.
const (
	None    Failure = ""
	Limit   Failure = "limit" // rate or usage limit, overload, server error, API timeout
	Auth    Failure = "auth"
	Credit  Failure = "credit"
	Turns   Failure = "turns"
	Context Failure = "context"
	Budget  Failure = "budget"
	Crash   Failure = "crash" // anything else
)

// byStatus classifies a model API's HTTP status; None if it does not tell.
func byStatus(status int) Failure {
	switch status {
	case http.StatusUnauthorized, http.StatusForbidden:
		return Auth
	case http.StatusPaymentRequired:
		return Credit
	case http.StatusRequestEntityTooLarge:
		return Context
	case http.StatusRequestTimeout, http.StatusTooManyRequests:
		return Limit
	}
	if status >= 500 && status < 600 {
		return Limit
	}
	return None
}

// wording lists phrases by what they mean. The first that matches wins.
var wording = []struct {
	failure Failure
	phrases []string
}{
	{Limit, []string{"usage limit", "daily quota"}},
	{Credit, []string{
		"quota exceeded. check your plan", "insufficient_quota", "credit balance", "insufficient credits", "status 402",
	}},
	{Auth, []string{"status 401", "status 403", "api key not valid", "authenticationerror", "sign in again"}},
	{Context, []string{"context window", "contextwindowexceeded", "exceeds the maximum number of tokens"}},
	{Limit, []string{
		"status: 429", "status: 5", "status 5", "rate limit", "ratelimiterror",
		"has been exhausted", "at capacity", "overloaded", "high demand", "stream disconnected",
		"serviceunavailableerror", "internalservererror", "apiconnectionerror",
	}},
}

// byWords classifies an error that an agent gives only as prose; None if it
// does not tell. It is never for what the model or a tool wrote.
func byWords(message string) Failure {
	message = strings.ToLower(message)
	for _, w := range wording {
		for _, phrase := range w.phrases {
			if strings.Contains(message, phrase) {
				return w.failure
			}
		}
	}
	return None
}
