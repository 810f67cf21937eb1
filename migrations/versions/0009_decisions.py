"""Views of each answer with its confidence, of precision, recall and F1, and of a run's plan."""

from alembic import op

revision = "0009"
down_revision = "0008"

# An action is any JSON, so the text is checked before it is cast.
FUNCTIONS = {
    "confidence": r"""
        RETURNS float8 LANGUAGE sql IMMUTABLE PARALLEL SAFE
        RETURN CASE WHEN action ->> 'confidence'
                         ~ '^ *[0-9]{0,3}[.]?[0-9]{1,40}([eE]-?[0-9]{1,3})? *$'
                    THEN CASE WHEN (action ->> 'confidence')::numeric <= 1
                              THEN round((action ->> 'confidence')::numeric, 12)::float8 END END
    """,
    "handed_over": """
        RETURNS bool LANGUAGE sql IMMUTABLE PARALLEL SAFE
        RETURN coalesce(lower(action ->> 'hand_over') IN ('true', 'yes', '1'), false)
    """,
}
TASK = "run, environment, task, dataset, dataset_version, split, profile, reward_version"
VIEWS = {
    "run_plans": "SELECT name AS run, agent, plan::jsonb AS plan FROM runs WHERE plan NOTNULL",
    "run_answers": """
        SELECT e.run, e.environment, e.task, d.name AS dataset, d.version AS dataset_version,
               e.split, e.profile, e.reward_version, e.id AS episode_id, et.ticket_id,
               truth.key AS field,
               et.labels ? truth.key OR (s.breakdown -> 'components' -> truth.key) NOTNULL AS asked,
               truth.value AS truth, et.labels ->> truth.key AS answer,
               coalesce(et.labels ->> truth.key = truth.value, false) AS correct,
               analytics.confidence(s.action) AS confidence,
               analytics.handed_over(s.action) AS handed_over,
               substring(t.context ->> 'submitted_at' FROM '^[0-9]{4}-[0-9]{2}') AS month,
               coalesce((t.answer -> 'kept')::jsonb, '{}') AS kept
        FROM episodes e
        JOIN datasets d ON d.id = e.dataset_id
        JOIN episode_tickets et ON et.episode_id = e.id
        JOIN tickets t ON t.dataset_id = e.dataset_id AND t.id = et.ticket_id
        LEFT JOIN LATERAL (SELECT action, breakdown FROM steps
                           WHERE episode_id = e.id AND breakdown ->> 'ticket_id' = et.ticket_id
                           ORDER BY number DESC LIMIT 1) s ON true,
        jsonb_each_text(t.labels) truth
        WHERE e.run NOTNULL AND e.done AND e.forked_from ISNULL
    """,
    "run_labels": f"""
        SELECT {TASK}, field, label, tickets, answered, correct,
               correct::float8 / nullif(answered, 0) AS precision,
               correct::float8 / nullif(tickets, 0) AS recall,
               2 * correct::float8 / (tickets + answered) AS f1
        FROM (
            SELECT {TASK}, field, label, count(*) FILTER (WHERE is_truth) AS tickets,
                   count(*) FILTER (WHERE NOT is_truth) AS answered,
                   count(*) FILTER (WHERE is_truth AND correct) AS correct,
                   bool_or(bool_or(asked)) OVER (PARTITION BY {TASK}, field) AS asked
            FROM analytics.run_answers,
                 LATERAL (VALUES (truth, true), (answer, false)) side(label, is_truth)
            WHERE label NOTNULL GROUP BY {TASK}, field, label
        ) counts
        WHERE asked
    """,
    "run_fields": f"""
        SELECT {TASK}, field, tickets, accuracy, macro_f1, majority,
               hits / tickets AS majority_accuracy,
               2 * hits / (tickets + hits) / (labels + (hits = 0)::int) AS majority_macro_f1
        FROM (
            SELECT {TASK}, field, sum(tickets)::bigint AS tickets,
                   sum(correct)::float8 / sum(tickets)::float8 AS accuracy, avg(f1) AS macro_f1,
                   count(*) FILTER (WHERE tickets > 0) AS labels,
                   jsonb_object_agg(label, tickets) AS held,
                   (array_agg(label ORDER BY tickets DESC, label COLLATE "C"))[1] AS commonest
            FROM analytics.run_labels GROUP BY {TASK}, field
        ) f,
        LATERAL (
            SELECT coalesce((
                SELECT label FROM (
                    SELECT labels ->> f.field AS label FROM tickets
                    WHERE split = 'train' AND dataset_id = (
                        SELECT id FROM datasets d
                        WHERE (d.environment, d.name, d.version)
                            = (f.environment, f.dataset, f.dataset_version)
                          AND d.origin <> 'generated')
                    ORDER BY tier, position LIMIT 100000) learnt
                WHERE label NOTNULL GROUP BY label ORDER BY count(*) DESC, label COLLATE "C" LIMIT 1
            ), commonest) AS majority OFFSET 0
        ) chosen,
        LATERAL (SELECT coalesce((held ->> majority)::float8, 0) AS hits) scored
    """,
}


def upgrade() -> None:
    for name, body in FUNCTIONS.items():
        op.execute(f"CREATE FUNCTION analytics.{name}(action json) {body}")
    for name, query in VIEWS.items():
        op.execute(f"CREATE VIEW analytics.{name} AS {query}")


def downgrade() -> None:
    for name in reversed(VIEWS):
        op.execute(f"DROP VIEW analytics.{name}")
    for name in FUNCTIONS:
        op.execute(f"DROP FUNCTION analytics.{name}")
