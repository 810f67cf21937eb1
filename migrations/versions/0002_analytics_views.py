"""The `analytics` views, which docs/sql.md describes."""

from alembic import op

revision = "0002"
down_revision = "0001"

VIEWS = {
    "episodes": """
        SELECT e.id AS episode_id, e.environment, e.task, e.seed, d.name AS dataset,
               d.version AS dataset_version, e.split, e.profile, e.reward_version, e.run,
               r.agent, e.session, e.alias,
               CASE WHEN e.done THEN 'done'
                    WHEN e.updated_at < now() - interval '30 minutes' THEN 'abandoned'
                    ELSE 'active' END AS status,
               e.step_count, e.score, e.total_reward, e.forked_from, e.forked_at_step,
               e.created_at, e.updated_at
        FROM episodes e
        LEFT JOIN datasets d ON d.id = e.dataset_id
        LEFT JOIN runs r ON r.name = e.run
    """,
    "steps": """
        SELECT s.episode_id, s.number AS step, e.environment, e.task, e.run,
               s.breakdown ->> 'ticket_id' AS ticket_id, s.reward, s.done,
               s.breakdown ->> 'feedback' AS feedback, s.action::jsonb AS action, s.completion,
               s.prompt_tokens, s.completion_tokens, s.latency_ms, s.created_at
        FROM steps s
        LEFT JOIN episodes e ON e.id = s.episode_id
    """,
    "step_rewards": """
        SELECT s.episode_id, s.number AS step, e.environment, e.task, e.run,
               part.kind, part.name, part.amount
        FROM steps s
        LEFT JOIN episodes e ON e.id = s.episode_id,
        LATERAL (
            SELECT 'component' AS kind, key AS name, value::float8 AS amount
            FROM json_each_text(s.breakdown -> 'components')
            UNION ALL
            SELECT 'penalty', key, -value::float8 FROM json_each_text(s.breakdown -> 'penalties')
        ) part
    """,
    "episode_tickets": """
        SELECT et.episode_id, et.position, e.environment, e.task, e.run, et.ticket_id, t.title,
               t.body, et.status, et.score, et.response,
               ARRAY(SELECT json_array_elements_text(et.notes)) AS notes, et.escalated,
               et.labels, t.labels AS true_labels
        FROM episode_tickets et
        JOIN episodes e ON e.id = et.episode_id
        LEFT JOIN tickets t ON t.dataset_id = e.dataset_id AND t.id = et.ticket_id
    """,
    "labels": """
        SELECT et.episode_id, et.position, e.environment, e.task, e.run, et.ticket_id,
               truth.key AS field, et.labels ->> truth.key AS answer, truth.value AS truth,
               coalesce(et.labels ->> truth.key = truth.value, false) AS correct
        FROM episode_tickets et
        JOIN episodes e ON e.id = et.episode_id
        JOIN tickets t ON t.dataset_id = e.dataset_id AND t.id = et.ticket_id,
        LATERAL jsonb_each_text(t.labels) truth
    """,
    "tickets": """
        SELECT d.environment, d.name AS dataset, d.version AS dataset_version, t.split,
               t.id AS ticket_id, t.title, t.body, t.labels, t.answer::jsonb AS answer
        FROM tickets t
        JOIN datasets d ON d.id = t.dataset_id
    """,
    "runs": """
        SELECT r.name AS run, r.agent, r.status, r.error, r.created_at,
               totals.episodes, totals.finished, totals.mean_score
        FROM runs r,
        LATERAL (
            SELECT count(*) AS episodes, count(*) FILTER (WHERE done) AS finished,
                   avg(score) FILTER (WHERE done) AS mean_score
            FROM episodes WHERE run = r.name
        ) totals
    """,
    "regrades": """
        SELECT g.episode_id, e.environment, e.task, e.run, e.profile AS original_profile,
               e.reward_version AS original_reward_version, e.score AS original_score,
               g.profile, g.reward_version, g.score, g.rewards, g.done, g.created_at
        FROM regrades g
        JOIN episodes e ON e.id = g.episode_id
    """,
}


def upgrade() -> None:
    op.execute("CREATE SCHEMA analytics")
    for name, query in VIEWS.items():
        op.execute(f"CREATE VIEW analytics.{name} AS {query}")


def downgrade() -> None:
    op.execute("DROP SCHEMA analytics CASCADE")
