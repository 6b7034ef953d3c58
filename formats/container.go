package formats

// Container is a way of storing records. Other packages ask for its Traits, and never which one it is.
type Container string

// The containers. Seals and attestations store these names.
const (
	JSON      Container = "json"
	JSONLines Container = "jsonl"
	CSV       Container = "csv"
	SQLite    Container = "sqlite"
	Dump      Container = "dump"

	PostgresDump Container = "postgres-dump"
	MySQLDump    Container = "mysql-dump"
	CopyText     Container = "postgres-text"
	Workbook     Container = "xlsx"
)

// Traits say what a container keeps of a ledger.
type Traits struct {
	// WholeTables: it claims to hold a database's tables, whole.
	WholeTables bool
	// Tabular: every record has the same columns, none of which can nest or be absent.
	Tabular bool
	// Document: the records are an array, which may stand in a wrapper.
	Document bool
	// RawLines: each record is a line, which may be the very bytes that the writer wrote.
	RawLines bool
	// Pages: it is the database's own file, with its numbers unrounded, its counters and its unused space.
	Pages bool
	// Server: its tables are a database server's. They need not be the writer's own, and an insert
	// that was rolled back uses up an id, so a missing one proves nothing.
	Server bool
	// Escaped: backslashes were read as escapes, which only the look of the text called for.
	Escaped bool
	// Spreadsheet: its cells keep no CR, and can be hidden or computed.
	Spreadsheet bool
	// ReadOnly: no copy can be written in it.
	ReadOnly bool
}

var containers = map[Container]struct {
	title string
	Traits
}{
	JSON:      {"JSON", Traits{Document: true}},
	JSONLines: {"JSON Lines", Traits{RawLines: true}},
	CSV:       {"CSV", Traits{Tabular: true}},
	SQLite:    {"SQLite database", Traits{Tabular: true, WholeTables: true, Pages: true}},
	Dump:      {"SQL dump", Traits{Tabular: true, WholeTables: true, ReadOnly: true}},

	PostgresDump: {"PostgreSQL dump", Traits{Tabular: true, WholeTables: true, Server: true, ReadOnly: true}},
	MySQLDump:    {"MySQL or MariaDB dump", Traits{Tabular: true, WholeTables: true, Server: true, ReadOnly: true}},
	CopyText:     {"PostgreSQL text export", Traits{Tabular: true, Escaped: true, ReadOnly: true}},
	Workbook:     {"XLSX workbook", Traits{Tabular: true, Spreadsheet: true, ReadOnly: true}},
}

// Traits returns the container's traits.
func (c Container) Traits() Traits { return containers[c].Traits }

// Title is the container's name in a sentence.
func (c Container) Title() string { return containers[c].title }

// Traits returns those of the table's container.
func (t *Table) Traits() Traits { return t.Container.Traits() }
