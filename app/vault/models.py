from sqlalchemy.orm import Mapped, mapped_column

from app.columns import Encrypted
from app.db import Base


class Seal(Base):
    """One row, written at the first start. A host that can decrypt it has the right key."""

    __tablename__ = "seal"

    id: Mapped[int] = mapped_column(primary_key=True)
    cookie_key: Mapped[str] = mapped_column(Encrypted)  # here, so that all hosts share it without being told
