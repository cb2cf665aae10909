"""The sandbox's users, tokens and instance settings."""

import secrets

from service.memos.models import MIN_SIZE_LIMIT, Json
from service.sandbox.call import Call, Routes
from service.sandbox.data import ApiError
from service.sandbox.filters import compile_filter


def _user(call: Call, name: str) -> Json:
    return {"name": f"users/{name}", "username": name, "role": "ADMIN" if call.data.users[name].admin else "USER"}


def _register(call: Call) -> Json:
    call.data.add_user(call.body["username"], call.body["password"])
    return _user(call, call.body["username"])


def _new_token(call: Call, user: str, prefix: str) -> str:
    token = prefix + secrets.token_hex(16)
    call.data.tokens[token] = user
    return token


def _sign_in(call: Call) -> Json:
    given = call.body["passwordCredentials"]
    user = call.data.users.get(given["username"])
    if user is None or user.password is None or user.password != given["password"]:
        raise ApiError(400, "wrong user name or password")
    return {"user": _user(call, given["username"]), "accessToken": _new_token(call, given["username"], "")}


def _tokens_of(call: Call) -> str:
    if call.user != call.path["user"]:
        raise ApiError(403, "not allowed")
    return f"users/{call.user}/personalAccessTokens"


def _mint(call: Call) -> Json:
    name = f"{_tokens_of(call)}/{secrets.token_hex(8)}"
    token = call.data.token_names[name] = _new_token(call, call.user, "memos_pat_")
    return {"personalAccessToken": {"name": name}, "token": token}


def _revoke(call: Call) -> Json:
    token = call.data.token_names.pop(f"{_tokens_of(call)}/{call.path['id']}", "")
    call.data.tokens.pop(token, None)
    return {}


def _shortcuts(call: Call) -> list[Json]:
    _tokens_of(call)
    return call.data.users[call.user].shortcuts


def _add_shortcut(call: Call) -> Json:
    compile_filter(call.body["filter"])
    name = f"users/{call.user}/shortcuts/{secrets.token_hex(8)}"
    _shortcuts(call).append({"name": name, "title": call.body["title"], "filter": call.body["filter"]})
    return _shortcuts(call)[-1]


def _batch_get(call: Call) -> Json:
    return {"users": [_user(call, name) for name in call.body["usernames"] if name in call.data.users]}


def _settings(call: Call) -> Json:
    return {
        "name": "instance/settings/MEMO_RELATED",
        "memoRelatedSetting": {"contentLengthLimit": call.data.size_limit},
    }


def _change_settings(call: Call) -> Json:
    if not call.data.users[call.user].admin:
        raise ApiError(403, "not allowed")
    call.data.size_limit = max(MIN_SIZE_LIMIT, call.body["memoRelatedSetting"]["contentLengthLimit"])
    return _settings(call)


ROUTES: Routes = {
    ("GET", "/instance/profile"): lambda call: {"version": "0.30.0-sandbox", "instanceUrl": call.data.instance_url},
    ("GET", "/instance/settings/MEMO_RELATED"): _settings,
    ("PATCH", "/instance/settings/MEMO_RELATED"): _change_settings,
    ("GET", "/auth/me"): lambda call: {"user": _user(call, call.user)},
    ("POST", "/auth/signin"): _sign_in,
    ("POST", "/users"): _register,
    ("POST", "/users:batchGet"): _batch_get,
    ("GET", "/users/{user}/shortcuts"): lambda call: {"shortcuts": _shortcuts(call)},
    ("POST", "/users/{user}/shortcuts"): _add_shortcut,
    ("POST", "/users/{user}/personalAccessTokens"): _mint,
    ("DELETE", "/users/{user}/personalAccessTokens/{id}"): _revoke,
}
