"""Each request that the four other originals define, over HTTP."""

import httpx
import pytest


def test_all_the_environments_are_listed(http):
    listed = http.get("/api/v1/environments").json()["environments"]
    assert [each["name"] for each in listed] == [
        "it-triage",
        "support-workflow",
        "email-triage",
        "grievance-routing",
        "smart-inbox",
        "service-desk",
        "customer-care",
    ]


def test_the_env_flag_moves_an_environment_to_the_root_and_leaves_api_v1(start_server):
    url = start_server("--env", "smart-inbox").url
    assert httpx.post(f"{url}/reset").json()["state"]["left_in_inbox"] == 10
    assert httpx.get(f"{url}/metadata").json()["name"] == "smart-inbox"
    assert httpx.post(f"{url}/api/v1/reset", json={"seed": 42}).json()["ticket_id"] == "TKT-001"


class TestSupportWorkflow:
    base = "/envs/support-workflow"

    def act(self, http, kind, ticket="T1", payload=None):
        action = {"action_type": kind, "ticket_id": ticket, "payload": payload}
        return http.post(f"{self.base}/step", json={"action": action}).json()

    def test_reset_step_and_state_have_the_originals_shapes(self, http):
        first = http.post(f"{self.base}/reset", json={"task_id": "task_easy"}).json()
        assert first["info"]["task_id"] == "task_easy"
        assert [ticket["id"] for ticket in first["observation"]["tickets"]] == ["T1", "T2"]
        step = self.act(http, "categorize", payload="technical")
        assert (step["reward"], step["info"]["step"], step["info"]["episode_reward"]) == (
            0.15,
            1,
            0.15,
        )
        state = http.get(f"{self.base}/state").json()
        expected = {"task_id": "task_easy", "step_count": 1, "max_steps": 20, "done": False}
        assert expected.items() <= state.items()
        assert (state["episode_reward"], state["score"]) == (0.15, step["info"]["score"])
        assert http.get(f"{self.base}/health").json() == {"status": "healthy"}

    def test_a_mistaken_action_is_graded_with_feedback(self, http):
        http.post(f"{self.base}/reset")
        feedback = [
            self.act(http, *action)["observation"]["last_feedback"]
            for action in (("close", "T99"), ("respond", "T1", "Hi"), ("close",), ("escalate",))
        ]
        assert "T99" in feedback[0]
        assert "10 characters" in feedback[1]
        assert "already closed" in feedback[3]

    def test_sql_follows_every_ticket(self, http, server):
        episode = http.post(f"{self.base}/reset").json()["episode_id"]
        self.act(http, "set_priority", payload="Medium")
        self.act(http, "add_note", payload="Called back.")
        self.act(http, "respond", payload="Please reset your password.")
        self.act(http, "escalate")
        rows = server.sql(
            "SELECT ticket_id, status, labels ->> 'priority' AS priority, notes, response, "
            "escalated FROM analytics.episode_tickets WHERE episode_id = $1 ORDER BY position",
            episode,
        )
        assert [tuple(row.values()) for row in rows] == [
            ("T1", "escalated", "medium", ["Called back."], "Please reset your password.", True),
            ("T2", "open", None, [], None, False),
        ]


class TestEmailTriage:
    base = "/envs/email-triage"

    def test_reset_step_and_state_have_the_originals_shapes(self, http):
        reset = {"task_id": "task_classify", "seed": 42, "episode_length": 2}
        first = http.post(f"{self.base}/reset", json=reset).json()
        for field in ("email_id", "subject", "body", "sender", "task_id", "score", "reward"):
            assert first[field] == first["observation"][field]
        steps = [http.post(f"{self.base}/step", json={"urgency": "low"}).json() for _ in "ab"]
        assert [step["done"] for step in steps] == [False, True]
        assert steps[0]["info"]["total"] == steps[0]["info"]["urgency_score"] == steps[0]["reward"]
        assert "details" in steps[0]["info"]
        assert http.get(f"{self.base}/state").json()["step_count"] == 2

    def test_tasks_lists_the_tasks_and_the_action_schema(self, http):
        listed = http.get(f"{self.base}/tasks").json()
        names = [task["task_id"] for task in listed["tasks"]]
        assert names == ["task_classify", "task_route", "task_respond"]
        assert "urgency" in listed["action_schema"]["properties"]

    @pytest.mark.parametrize("enveloped", [True, False])
    def test_the_grader_pays_one_urgency_and_starts_no_episode(self, http, enveloped):
        def score(urgency):
            action = {"action": {"urgency": urgency}} if enveloped else {"urgency": urgency}
            body = {"task_id": "task_classify", "email_id": "E001", **action}
            return http.post(f"{self.base}/grader", json=body).json()["score"]

        assert sorted(map(score, ("urgent", "normal", "low"))) == [0, 0, 1]
        assert http.get(f"{self.base}/state").status_code == 409

    def test_the_baseline_scores_each_task(self, http):
        baseline = http.get(f"{self.base}/baseline").json()
        assert baseline["agent"] == "keyword"
        assert list(baseline["scores"]) == ["task_classify", "task_route", "task_respond"]
        assert all(0 < score < 1 for score in baseline["scores"].values())

    def test_docs_and_health_answer(self, http):
        assert "swagger-ui" in http.get(f"{self.base}/docs").text
        assert http.get(f"{self.base}/health").json() == {"status": "healthy"}


class TestGrievanceRouting:
    base = "/envs/grievance-routing"
    action = {"department": "water", "priority": "high", "action": "send_team"}  # noqa: RUF012

    def test_a_string_named_action_is_a_field_and_an_object_is_the_envelope(self, http):
        replies = []
        for body in (self.action, {"action": self.action}):
            http.post(f"{self.base}/reset", json={"seed": 1})
            replies.append(http.post(f"{self.base}/step", json=body).json()["observation"])
        assert replies[0] == replies[1]
        assert self.action.items() <= replies[0]["metadata"]["submitted_action"].items()

    def test_no_task_plays_ten_complaints_of_every_tier(self, http):
        assert isinstance(
            http.post(f"{self.base}/reset").json()["observation"]["complaint_id"], int
        )
        steps = [http.post(f"{self.base}/step", json=self.action).json() for _ in range(10)]
        tiers = sorted(step["metadata"]["scored_difficulty"] for step in steps)
        assert tiers == ["easy"] * 3 + ["hard"] * 4 + ["medium"] * 3
        last = steps[-1]["observation"]
        assert (last["done"], last["complaint_text"], last["difficulty"]) == (True, "", "")
        for key in ("scored_complaint", "expected", "reward_breakdown", "total_reward", "step"):
            assert last["metadata"][key] == steps[-1]["metadata"][key]
        assert http.get(f"{self.base}/state").json()["step_count"] == 10

    def test_every_task_is_graded_strictly_between_0_and_1(self, http):
        tasks = [task["id"] for task in http.get(f"{self.base}/tasks").json()["tasks"]]
        assert tasks == ["easy-routing", "medium-routing", "hard-routing"]
        for task in tasks:
            assert 0 < http.get(f"{self.base}/grade/{task}").json()["score"] < 1

    def test_validate_counts_the_tasks_and_their_graders(self, http):
        report = http.get(f"{self.base}/validate").json()
        assert (report["valid"], report["task_count"]) == (True, 3)
        assert http.get(f"{self.base}/health").json() == {"status": "healthy"}


class TestSmartInbox:
    base = "/envs/smart-inbox"

    def test_a_reset_is_hard_with_seed_42_and_state_repeats_it(self, http):
        bare = http.post(f"{self.base}/reset").json()["state"]
        named = http.post(f"{self.base}/reset", json={"task": "hard", "seed": 42}).json()["state"]
        assert bare == named == http.get(f"{self.base}/state").json()["state"]
        assert {"id", "subject", "body"} <= bare["email"].keys()

    def test_the_last_step_adds_the_totals(self, http):
        http.post(f"{self.base}/reset")
        action = {"action": {"category": "billing", "urgency": "low", "action": "refund"}}
        steps = [http.post(f"{self.base}/step", json=action).json() for _ in range(10)]
        assert "details" in steps[0]["info"]
        assert "final_score" not in steps[0]["info"]
        assert steps[-1]["state"] == {"done": True, "email": None, "left_in_inbox": 0}
        assert steps[-1]["info"]["total_reward"] == sum(step["reward"] for step in steps)
        assert 0 < steps[-1]["info"]["final_score"] < 1
