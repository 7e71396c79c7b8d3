apiVersion: ENC[AES256_GCM,data:GoY=,iv:2qhjDaxrdBSARQN0XfYLmSxpDkBovU8R8iCnHS+2rHY=,tag:h659qXtNNmXRe/YhWrHM7w==,type:str]
kind: ENC[AES256_GCM,data:83kOACRAurW2,iv:xP52IUl/QuL9i1GqRIZOB0Ek8qmNGi9AdWoqgUzZ/Zc=,tag:g+3Ou0+I1m6BhsskMbceww==,type:str]
metadata:
    name: ENC[AES256_GCM,data:N/IIm+Y=,iv:duU3LlV2sotROyG2C1+NKUbQq1ghNxXzGlDIZycNv6E=,tag:8NAa9F5VHmrpXuQtVrzl0A==,type:str]
    namespace: ENC[AES256_GCM,data:NSj5eg==,iv:KHMnfpbByafmrktoIAb/fWeRvb9DB1uXnJmJGRka6zk=,tag:Dopm1SY9LrE0jbPLuJKcww==,type:str]
data:
    theme: ENC[AES256_GCM,data:gOp2P5I=,iv:7ti8Ys7kI17/0Xy1f5c+hEdBmsmeA1+x2jzu32txuRQ=,tag:Yh6XoDT72U2FBLEqH1/xQQ==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IHNzaC1lZDI1NTE5IG5jT2t0QSB5Nm5p
            c0tsenV0enV2QnJjN2ltSFF2S1J0WjErTTNEb0VoSXVPekMvdWwwCisySVkxSzIy
            TWZWTytySStTa3ZFakVpWTJ6YzZZcGFJRGRNYTBCVHVZZHMKLS0tIE5GeWtwRkpC
            OUxyKzN1dkJFQXJOWERKNGt1SnBLVmozcGV1d2Y2b0dQZncK2ylbhh33sWaBwO2H
            dRrHQ+CFnd/VzoinTadoVit0rEKaCBuI7Pl3OP+jbqsWkx6YtMG86MvLD31ZScoO
            oAekIA==
            -----END AGE ENCRYPTED FILE-----
          recipient: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIL9CccaZb6xDK9yqS46D00VcRZtNHBGYtAgr+ENXDbpa
    lastmodified: "2026-12-29T20:07:21Z"
    mac: ENC[AES256_GCM,data:NQ1l5pzfdirsNAhQpXAldUFnlsTskZI+0EtBfphFCA09V+/Fs+w5xObGgIVgELfXsJZa8am5yTUDfXwqHpQawmYbJSFmumeyPNGawM5cvpYNBBHATcCkD8vzgZzAOunxlvf6PalmhbpQ/eqXfRnu7TbJq+5hzCBVMnLx+zB6QwY=,iv:GzXXZxrE+PFprSeM1K2StFieeLUcJ+45IWsiibQ/El4=,tag:sLYLWFH2mSMsZTKndq2ObQ==,type:str]
    unencrypted_suffix: _unencrypted
    version: 3.13.1
