package plan

// Facts is all that the fate of one entry depends on.
type Facts struct {
	Declared, Found bool
	// AsDeclared and AsWritten say that the entry found is the declared one, or the one last written.
	AsDeclared, AsWritten bool
	// Owned says that this configuration has a claim on the entry, and Recorded that it is in the record that counts.
	Owned, Recorded bool
	// Lost says that another configuration has taken the entry over from this one.
	Lost bool
	// Shared says that another configuration has a claim, and Disputed that it declares something else.
	Shared, Disputed bool
	// Adopt says that the user asked to take the entry over.
	Adopt bool
	// Unwanted says that exclusive or absent rules the entry out.
	Unwanted bool
}

// Outcomes of Decide that are no change.
const (
	// Keep is for an entry that is in order.
	Keep Action = "keep"
	// Unmanaged is for an entry that is not ours, and is left alone.
	Unmanaged Action = "unmanaged"
	// Yield is for a declared entry that another configuration has taken over.
	Yield Action = "yield"
	// Conflict is for a declared entry whose name is taken.
	Conflict Action = "conflict"
)

// Decide compares what is declared, what was last written and what is found.
func Decide(f Facts) (Action, Cause) {
	if !f.Declared {
		switch {
		case f.Owned && (f.Lost || f.Shared || !f.Found):
			return Forget, Config
		case f.Owned:
			return Delete, Config
		case !f.Found:
			return Keep, ""
		case f.Unwanted && !f.Shared:
			return Delete, Drift
		}
		return Unmanaged, ""
	}
	owned := f.Owned && !f.Lost
	switch {
	case f.Disputed && !f.Adopt && f.Lost:
		return Yield, ""
	case f.Disputed && !f.Adopt:
		return Conflict, ""
	case !f.Found && owned:
		return Create, Drift
	case !f.Found:
		return Create, Config
	case f.AsDeclared && owned && f.Recorded && !f.Disputed:
		return Keep, ""
	case f.AsDeclared:
		return Adopt, Config
	case !owned && !f.Adopt:
		return Conflict, ""
	case owned && !f.AsWritten:
		return Update, Drift
	}
	return Update, Config
}
