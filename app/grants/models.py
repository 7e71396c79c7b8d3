from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.clusters.models import Cluster
from app.platform.db import NO_ID_REUSE, Base


class Grant(Base):
    """An operator may do what any one of their grants allows. Other roles' grants are kept, but play no part."""

    __tablename__ = "grants"
    __table_args__ = NO_ID_REUSE

    id: Mapped[int] = mapped_column(primary_key=True)
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"), index=True)
    cluster_id: Mapped[int | None] = mapped_column(ForeignKey("clusters.id"))  # None: all, also those added later
    cluster: Mapped[Cluster | None] = relationship()
    namespaces: Mapped[list[str] | None]  # None: all, and cluster-scoped objects
    privileged: Mapped[bool]  # may also write the cluster-scoped and RBAC objects that it reaches

    def reaches(self, namespace: str | None) -> bool:
        return self.namespaces is None or namespace in self.namespaces
