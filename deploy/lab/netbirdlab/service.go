package netbirdlab

// Service is a proxy service.
type Service struct {
	ID                 string       `json:"id"`
	Name               string       `json:"name"`
	Domain             string       `json:"domain"`
	Mode               string       `json:"mode"`
	Enabled            bool         `json:"enabled"`
	Terminated         bool         `json:"terminated"`
	PassHostHeader     bool         `json:"pass_host_header"`
	RewriteRedirects   bool         `json:"rewrite_redirects"`
	Targets            []Target     `json:"targets"`
	Auth               Auth         `json:"auth"`
	AccessRestrictions Restrictions `json:"access_restrictions"`
	// Raw is the whole JSON, unknown fields included, compact and with sorted keys.
	Raw string `json:"-"`
}

// Target is where the requests under one path go.
type Target struct {
	TargetID   string  `json:"target_id"`
	TargetType string  `json:"target_type"`
	Path       string  `json:"path"`
	Protocol   string  `json:"protocol"`
	Host       string  `json:"host"`
	Port       int     `json:"port"`
	Enabled    bool    `json:"enabled"`
	Options    Options `json:"options"`
}

// Options are a target's own settings.
type Options struct {
	PathRewrite    string            `json:"path_rewrite"`
	RequestTimeout string            `json:"request_timeout"`
	SkipTLSVerify  bool              `json:"skip_tls_verify"`
	CustomHeaders  map[string]string `json:"custom_headers"`
}

// Auth holds the logins that have a secret.
type Auth struct {
	PasswordAuth Login   `json:"password_auth"`
	PINAuth      Login   `json:"pin_auth"`
	HeaderAuths  []Login `json:"header_auths"`
}

// Login is a password, a PIN, or a header with its value.
type Login struct {
	Enabled  bool   `json:"enabled"`
	Password string `json:"password"`
	PIN      string `json:"pin"`
	Header   string `json:"header"`
	Value    string `json:"value"`
}

// Restrictions limit who may connect.
type Restrictions struct {
	AllowedCIDRs []string `json:"allowed_cidrs"`
	BlockedCIDRs []string `json:"blocked_cidrs"`
}
