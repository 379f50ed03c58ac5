# A platform team's servers, published once for every repository. See docs/modules.md.

mcpform {
  required_version = ">= 0.1"
}

variable "team" {
  type        = string
  description = "The team's name in the tracker."

  validation {
    condition     = can(regex("^[a-z][a-z0-9-]*$", var.team))
    error_message = "A team's name has small letters, digits and dashes."
  }
}

variable "tracker_token" {
  type        = string
  description = "A reference to the tracker's token."
  default     = env("TRACKER_TOKEN")
  sensitive   = true
}

variable "databases" {
  type        = set(string)
  description = "The databases that the team may read."
  default     = []
}

locals {
  domain = "example.com"
}

server "http" "tracker" {
  url     = "https://tracker.${local.domain}/teams/${var.team}/mcp"
  headers = { Authorization = "Bearer ${var.tracker_token}" }
}

server "http" "db" { # named db-orders, and so on
  for_each = var.databases
  url      = "https://data.${local.domain}/${each.key}/mcp"
}
