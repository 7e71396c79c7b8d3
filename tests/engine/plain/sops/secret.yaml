apiVersion: ENC[AES256_GCM,data:M38=,iv:SEYCCUap43iXUemZkqk/9/We71dP6kcioH0/5UR7uGY=,tag:fnlN3bUa3bHimrrANHe5gg==,type:str]
kind: ENC[AES256_GCM,data:esdZObni,iv:SgFNuhkyZ4iAQFoCa60PjVO9Ib14JgsqGUFTKa/K/o8=,tag:NYwdXo3QN9l7xSMN7lNpRQ==,type:str]
metadata:
    name: ENC[AES256_GCM,data:cqw7lSg=,iv:m8N1ng3aipPQIBWxRcnltzjpqSUDRB+9mBemBkfKi3Y=,tag:GCn/WBM88j8u9fme7enokA==,type:str]
    namespace: ENC[AES256_GCM,data:XUBdCg==,iv:SHpnm08oGPEQ6EP9bTNC0lcjHCaefXs2SGIo3bMpUeg=,tag:FmWAq3P6I9myfG8B7F2VIA==,type:str]
type: ENC[AES256_GCM,data:CpazDIji,iv:PhSJiTaQRqMgR53Q+Qjw6zbr64DgwlLiKmSgNtlWkQI=,tag:86IZqYma0fpgTO8LTw66Kg==,type:str]
stringData:
    word: ENC[AES256_GCM,data:7D5BhH7Guw==,iv:2m1xjkeiDlLRA0xCxQDDLQ4w0uiV7rXfZwrr7uPbq9Y=,tag:Vi1MPBEyGMTIAz/bHLKyqw==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IHNzaC1lZDI1NTE5IG5jT2t0QSBqM1RZ
            ZWZsZ0VKMTJXRG9GcnlzU3dKclQwT0dPUEJsLzU5MGlnVURycmpJCitqaDNENFUy
            dkNETDM1djJyN2FVbktkSTYxVEVkTGI3Z0VYTmRSS0lRMzgKLS0tIHZ3ZVBnb2RR
            bExiWWVLa1FUdTBCajFZd2g5SlEvQlVmVXBkWEtQNTBHeGcKRgar260qqojMV0uU
            v5u8R6u0F6Phh+3ggd2zvKY15f33XLQHPQbFwiM9ip4q7dw0a+vNugNAuB2ByrpR
            5L24gw==
            -----END AGE ENCRYPTED FILE-----
          recipient: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIL9CccaZb6xDK9yqS46D00VcRZtNHBGYtAgr+ENXDbpa
    lastmodified: "2026-12-29T20:07:21Z"
    mac: ENC[AES256_GCM,data:XmYF794W0YiFKKCMBISscCDNj9yEh20BIfY7C9sbTVK+CpE/93UihCcFfn7tgOXcUBb71bKj2Jhji5a4tTjP8JMLNSY0f/PGutMJdA7RKGX1yJ6i3FqPPpiWna5+gY5zvzlUAoPLvPYHbLXhO40Fvj1ue1AHaWUP+uHQoeF5++o=,iv:aFl8YTDhD4EvLb2KcT0IPoznbcoFd1y1rvFE+DaLedI=,tag:aUJ8XMvvQ3YzJnWqezVuvg==,type:str]
    unencrypted_suffix: _unencrypted
    version: 3.13.1
