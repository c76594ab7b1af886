package budget

// Cap is the most that a session may cost. The zero value is Unlimited.
type Cap struct {
	usd     float64
	limited bool
}

// The two ends of the range.
var (
	Unlimited = Cap{}
	Nothing   = AtMost(0)
)

// AtMost is a cap of so many dollars. Zero or less is Nothing.
func AtMost(usd float64) Cap { return Cap{usd: max(usd, 0), limited: true} }

// CapOf reads a cap as settings, records and agents write it: zero is no limit.
func CapOf(usd float64) Cap {
	if usd == 0 {
		return Unlimited
	}
	return AtMost(usd)
}

// USD writes a cap as CapOf reads it. No session starts under Nothing, so that is never written.
func (c Cap) USD() float64 { return c.usd }

// Less is what remains of the cap once usd are spent.
func (c Cap) Less(usd float64) Cap {
	if c == Unlimited {
		return c
	}
	return AtMost(c.usd - usd)
}

// Min is the tighter of two caps.
func (c Cap) Min(other Cap) Cap {
	if c == Unlimited || other != Unlimited && other.usd < c.usd {
		return other
	}
	return c
}
