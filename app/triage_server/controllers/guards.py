"""Who may call a route."""

from litestar.handlers import BaseRouteHandler

from triage_server.controllers.context import Connection, services_of, token_in


async def players_only(connection: Connection, _: BaseRouteHandler) -> None:
    services_of(connection).access.require_player(token_in(connection.scope))


async def webhooks_only(connection: Connection, _: BaseRouteHandler) -> None:
    services_of(connection).access.require_webhook(token_in(connection.scope))


async def admin_only(connection: Connection, _: BaseRouteHandler) -> None:
    services_of(connection).access.require_admin(token_in(connection.scope))
