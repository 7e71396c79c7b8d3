"""What the engine needs in order to work for one binding."""

from dataclasses import replace

from app.adapters import model, renderers
from app.bindings.models import Binding
from app.bindings.progress import Reporter
from app.engine.tools import Tools
from app.platform.render_cache import RenderCache
from app.platform.settings import settings
from app.repos.chart_logins import with_fetcher


def tools_for(binding: Binding) -> Tools:
    server = settings()
    adviser = model.adviser(server.model_url, server.model_name, server.model_key.get_secret_value())
    tools = replace(renderers.tools(), store=RenderCache(), progress=Reporter(binding.cluster_id))
    return with_fetcher(replace(tools, adviser=adviser if server.model_url else None), *binding.repos)
