"""What became of each ticket and twist of a world has views, and an interval may reach under 0."""

from alembic import op

revision = "0014"
down_revision = "0013"

OF_EPISODE = """e.environment, e.task, e.run,
    substring(e.options ->> 'difficulty' FROM '^[0-9]{1,9}$')::int AS difficulty"""
CHECKS_OF = """json_to_recordset({}.outcome -> 'trace' -> 'checks')
    AS c(ticket_id text, kind text, name text, passed bool, detail text, step int)"""
SELECT = f"SELECT s.episode_id, coalesce(c.step, s.number) AS step, {OF_EPISODE}, c.ticket_id"
FROM = f"FROM steps s JOIN episodes e ON e.id = s.episode_id, {CHECKS_OF.format('s')}"
AT_THE_END = f"{FROM} WHERE e.done AND s.number >= e.step_count"
CHECKS = f"{SELECT}, c.kind, c.name, c.passed, c.detail {FROM}"
VIEWS = {
    "outcomes": f"""
        {SELECT}, c.name AS outcome {AT_THE_END} AND c.kind = 'ticket'
        UNION ALL
        SELECT s.episode_id, s.number, {OF_EPISODE}, NULL, 'harm'
        FROM steps s JOIN episodes e ON e.id = s.episode_id
        WHERE EXISTS (SELECT FROM {CHECKS_OF.format("s")}
                      WHERE kind = 'rule' AND NOT passed AND ticket_id ISNULL)
          AND EXISTS (SELECT FROM steps last, {CHECKS_OF.format("last")}
                      WHERE last.episode_id = e.id AND last.number >= e.step_count
                        AND kind = 'ticket')
    """,
    "twists": f"{SELECT}, c.name AS twist, c.passed AS caught {AT_THE_END} AND c.kind = 'twist'",
    "twins": f"{SELECT}, c.name AS twist, c.passed AS done_right {AT_THE_END} AND c.kind = 'twin'",
}


def _floor_run_scores(least: str) -> None:
    scripts = op.get_context().script
    assert scripts is not None
    view = scripts.get_revision("0012").module.RUN_SCORES.format(text="t.text_key::text")
    op.execute(view.replace("score - widest, 0", f"score - widest, {least}"))


def upgrade() -> None:
    for name, query in VIEWS.items():
        op.execute(f"CREATE VIEW analytics.{name} AS {query}")
    op.execute(
        f"CREATE OR REPLACE VIEW analytics.checks AS {CHECKS} "
        "WHERE c.kind NOT IN ('ticket', 'twist', 'twin')"
    )
    _floor_run_scores("CASE profile WHEN 'shaped' THEN -1 ELSE 0 END")


def downgrade() -> None:
    _floor_run_scores("0")
    op.execute(f"CREATE OR REPLACE VIEW analytics.checks AS {CHECKS}")
    for name in VIEWS:
        op.execute(f"DROP VIEW analytics.{name}")
