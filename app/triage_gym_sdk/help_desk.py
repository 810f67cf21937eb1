"""The fields of a help desk's tickets, which an import fills and an environment may grade."""

PRIORITY = "priority"
CATEGORY = "category"
TEAM = "assigned_team"
RESOLUTION = "resolution_suggestion"
SIMILAR = "similar_ticket_ids"
HOURS = "estimated_resolution_hours"

MAX_HOURS = 720
