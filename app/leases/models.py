from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from app.db import Base


class Lease(Base):
    __tablename__ = "leases"

    name: Mapped[str] = mapped_column(primary_key=True)
    holder: Mapped[str]
    until: Mapped[datetime]
    deaths: Mapped[int] = mapped_column(default=0)
