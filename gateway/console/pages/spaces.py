"""Spaces and their members, and people who leave."""

from starlette.responses import Response

from ..routing import Routes
from ..visit import Visit

routes = Routes()


@routes.get("/spaces")
def listing(v: Visit) -> Response:
    spaces, tokens = v.client.spaces(), v.client.tokens(all_owners=True)
    people = {token.actor for token in tokens}.union(*(space.members or () for space in spaces))
    return v.page("spaces", spaces=spaces, people=sorted(people))


@routes.post("/spaces", listing)
def update(v: Visit) -> Response:
    name = v.get("name") or v.get("new_name").strip()
    v.client.update_space(name, add=v.names("add"), remove=v.many("remove"), open=bool(v.get("open")))
    return v.go("/spaces", v.say("done.saved"))


@routes.post("/spaces/leave", listing)
def leave(v: Visit) -> Response:
    removed = v.client.remove_actor(v.get("actor"), include_issued=bool(v.get("include_issued")))
    return v.go("/spaces", v.say("done.revoked", n=removed.revoked))
