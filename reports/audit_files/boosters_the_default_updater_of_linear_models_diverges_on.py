# boosters 0.1.0: The default updater of linear models diverges on correlated features
# the margins of the training rows are not all finite; only with correlated columns, booster=linear, defaults
# Parameters: {'objective': ['squared'], 'n_estimators': 100, 'seed': 104}
import base64
import io
import numpy as np
from dataclasses import dataclass
from functools import cached_property
from numpy import inf, nan

X = np.load(io.BytesIO(base64.b64decode(
    "UEsDBC0AAAAIAAAAIQC51w+L//////////8JABQAYXJyXzAubnB5AQAQAEBQAAAAAAAALhgAAAAA"
    "AACdnHuwVmUVxkFRBPEyNoiZJg41aCCBFyTlnI3amFcMDcoRJFQcNQeRo2gSSpKJFzRvZQZeRket"
    "UUQlRYVvn7QCwaZUvJUoKQKKpc1kImF0fnv4ffOwo/6I/ziz5531ruuznrXe76bhI4//+smdO03u"
    "NKXvGePbTp/U95DefYeeeWDf/r37nnnepAsmjZsw9rxJZ4zn70eOO7dtfMff284aN3F8x//3OXDw"
    "gf17Dxq0b//eU3v/f/+6L25pFOP7X1g89YNpxfHvXlv+8q4Bxej2a4pjTjm/eOrBVcWJp/+6eOXW"
    "Z4o37n+heOetMxoXLr+ruH71hsb+k4cWvY7YufWNiWsap5wzoPHJsp4L9+4zrpx04vstK/fo1zj7"
    "vFdbHu46sNz/qEvLPosvbvBt2+xLWy/admor37b97M8Ljj57euud61a2cO6QTiuqb5HhM7+YVZZT"
    "76zO7XLD3Y13pt7R4NsRl7+1YOCEReU2X9il8NzZ05Y3HthmfvnGxTeWxYfLy/uOeKKc12d++bcF"
    "r5UrfjejkrfHQZ2L51a9V3A35J3X/ptKhlk/2a9xzruzGz1OWdnYbubjlR44d9RZWxUPjR5S3Dbz"
    "hGLrqVcXH9y4rHj1+peLB6Y/XDz+0ZwCGbgb5y6ZdH7J3ZBh2s+nldtv/2G538Sl5YohS8ol3R4r"
    "19/6hxbu9uGE9urbbhtai90WdFlYl4G7obOxPyqK4TuWJfKiB3SGHnp+t2vBt+qXu2k3zuXbw3sO"
    "atw76fbG3ccObqBfvi3/PquBjTkXu6Ff7vbIY78q9lpbFqPGzC2eG/xIZePndu8yDHnVmfo9d8Ly"
    "Fs+9bsPSVs6dMb9r8Y09ry45d68Rcw9FZ+hh5Xb3lj/t9Vi5wxW3NG2BHpBB33n9lZ0Lzr3k0ReL"
    "P171dnHV4bdX+t1qzktFl9H/qPS7esTIEj3wLXbbs8fN5bpVi8rX7rivfHTW8kq/p769qMRu+hl6"
    "4FvvtuKzFxTty2cWo06eWRz7+/aCb5FXP7tz3Ztln4WzmzY+svudxcYxJzZlQL/cDV9HZ9h46FH3"
    "VDJg4xk73lv5GecqLzrjXO429cnniz4XP13FEL7TZ4/Zlc7UAzLsvtOjxcidLq/OHbxhbWPXxuXl"
    "TrePLf955JgSf+BcbMG3+s6IKRsX6DvGBeded/QxpbGJP/xr0G7lV+eNqc5FXmxxz6gbq3OVAXk5"
    "FxtXPvnD37biO5fs26/pk8ign2E3ZNix1/KWaw7+XiuxuXXnZQsuvGdaq/7AuUvH3lLdDX+4such"
    "5b1PPlGSH8Z8clN1N2Mo807dd/j24IH3NOXVH5A34/ikb3YvkIFcYrwpA3p45bBFrXyrvPgvdyPv"
    "6A/cDXnRGfLOO2D3stv5u5WcSwxhY87VxuhBP8N3iCFtzLn4jrbAHzh3r7nvVPlsw5fXVDG/7Kav"
    "VDkKu5lLuBtxjI3zW2JenySXEG/IsNWGv1Q6a3tpaRUX2w9/vfJJc7W5T9/BbtyNc9EDOsNunOvd"
    "sEXbVksqnxx+dut/2AJ/QAbupj/setm2BbYgP+CT+APfcjdzNfrFz/Qdv+Vu2M3cZ071W/KOvv5M"
    "98Wt6IG7mauRAXnND0Oe/aDSA/KSd6wXxsVhc98pxh03q8p9mdexsX5mDcg45ltyyQ2HX1NgN/xX"
    "ebGxNQt50e+urasa+E7GJr7O3fb44rer2KRm4Wfz2w4td546rdQWxEX6Dt9yN/KDcWw+I0fh68i7"
    "9omHKnkX9r22mdeR1xyF3cw71Hn8l7vxLfmXPKmfoTPjTX/Az5DhoNP/WuVf9Ou56Az9klPLz82p"
    "8q/4gXONC3ySc5H32n5DS+v8ZePeayHesLG5BD0Yb+oB/5313s2VztBDPVcjL/Vi1GOvVblk7173"
    "NTGB9Q15kUE/I97mzOlX4JPkPjEBMY8MfMvdUr/ndDup0hkxr+/4Lfr1W/yM2oKfqV98B3mbdb5D"
    "v2AY5cV/xQ/a2Noy5bauBfWYvE7uIz9Qj7WxeZ277XNlW+Xr5Kh5V287bNqEOyp/UAZjXp0NubFr"
    "uzJY39Ju5lRinnw2/OmXW/B1dCbuI97QA3fDxmCYjHm+zbyTOAoZwFGrbz+tGRcPruhZ+TrnYjdk"
    "sHZzN/AD+iU2zb/GW8qLzvAz6pu4L/OZsUkc4w/IO/mY6a0fL1zaKuZKTIuNydX4b+WTm/CZmMu8"
    "Yy6hXoA1ZixeV8Vb/2dWV7bQJ7ExvsPdEvchg7mauyX+xW6JlYkh6xvnilP5Fhnwdb7FbqfOHVCQ"
    "o9AD31pbxDt5N/xMG4u5jGP0gJ9lLkmsjH5TD+ZqMAFxTC6Z/uO1pfg3a5axibzaTVvoZ5xLzUJe"
    "fBJ5xSX6ZMaQPkkvQsyjX/GDduNb8SRxTD7Dz8CTxBD9kPpN3EdsprwjunUv6vWNu6EzsZzfWt+s"
    "m9YAfFJMkHiHGsu5fJtxwbnamNjk3PXPTyrsnbybMS+mTbyuT2K3tIW9HjoTe9rriRHTf5HBGPJu"
    "Yi7rMTojP4A9M968mz0DeqAGgOXEBPW8o08a8+Z14oJv1ZnYyJgHI6rfjDdylHczp4LXwVzkKPIk"
    "OQpMa97RFmIjc4nYE9yHvOY+9Guflf0xNhbbi2mRgbsduvFPzXoMrqZnUA/GcfZv6JdckjXW/phz"
    "jaFmXu/AfcpAPuNb+1hzHzYmpyIvuRr9Zr9pLsF3ut3cr8p91EL7IfMD56IHfT2xBn0L+gXLoQdt"
    "jH7tN6mbWS/ABMamNVZcjX6tQ1uKec8F99kfv7VmfYVhkDf9wR6HvnDp5F2r2k0+wxZiz9QvMmTN"
    "Ak9+69VPKkyQXAU+WWHaTfo1htSvXIX9EPLai8DZmH8517uJS4hN8hm2AMNQN8EwEy9fuRnu0x+e"
    "XbexwlHgVHte+/n0B+Q97sUdhomryVHkSfOOvZP1GP+Vs0FnnAueFCvzLf6ADOiXXIKN7Y/Fv3yL"
    "3eQ1zNVie2QAEyCDsWkfi58Rx1VvuglziRGxcfY4mfuMCzCX8Zb6tWZ9beUJzdpCvImjkn8QaxBv"
    "yQXZm6KHxCX4L3Xeb/UH6zHy4pNrlnWpbJH8A/7A3eQqsIX4ARnAk+SH047uVdpvijXsGYxN6oUY"
    "MXkY44Jz8Ulk0M9GzphcyZD12FxNbBJDxCY1CxurB2TIGkvvz7faIntp8Zl8Cd/SMxBD6Ixz0Zk9"
    "pP6An+GT4BJ8MvGv2DMxAXfTzzKGzH3Gsf3QkJM/2oxPFafaXyhvE+90+IP1Anwmjsp6Qe4TR6W8"
    "xBDfqt/krogh4m3/ld9v5tSsb/b+xMWwc6Y34w0Z1G/2WWJE63Hdd5TBHpJcItaQU+BbMYG1RS5I"
    "rk0+1TpPTkUPWbvxHf2BvG5+8G7iVOyGT5ofyOvGhf6An3Eud6tzFehBG4vB63qwxzGO9QdsgU9S"
    "Y6nH2FgMk7yyd8NuyYmZf+V/1W/iB3xd7oreibtpC/tN7gYmEHuCuZDXu9n7i6u5G/mBczPvyJeI"
    "q+UUqG/WzeRT5drQmXerMEyH/+IP+K+1xbtlfSOfjV6wplmPszfNnkwsJ/7Ff4039WvesWfouWRo"
    "Ke7LPlaOCWwkPrMey3umvPiO/A52I4a4G/xOcnjowdg0LuQqrIXJxTu/QF579Dqfau1OHMW3cIP4"
    "Tq+JnzY5R/G6eZJz1Zk25lvrReJUMDg6w3eMefGvfiZez3PtycwPycPoD+QdfH3g0E7t1HlnVMqA"
    "fvEzuBX8jJxqT5a8kfJiC/RrPkNnxFDyBGIu8a9zJ+5mf5zcdvaQfJs9pBy0uIRziTe+JT8kJlBe"
    "OUd8Ek4MDgR5sTG5Gj1YC+VL9HXiGBm4W/bo1hZxKjHEXA+dwQXBP+RMQv3Kw9jjqDNkEJ9lnUe/"
    "cOZ+i5/JFcv/mlObOGrTnMF5lvJ6N7GcMY+N5V45V+wpNmpy0B3ngmGIefCZfmbMc651nrrpLMme"
    "IfEvtsicmjM1bZFxjB7sh/hW/lcu3jpkvQDDkFPlto0LbWEv8uz67dqRl9mi8loLjU1ngPbdnCvX"
    "Zo5yjmM9djYjJiDvgKOSK1YP2EJsT14XV9d76eSN5K709eQy7f2T48du5B05frlM9WvPm3j9jht2"
    "bic/JF8ix09+gPe84LSLKt+hDmm35ILEv8qQsy/zgz2O8ea32Fiuzb7FGOJbfLKuB+RNvG5fyCwU"
    "XEJ9E0+aq5P/1cb1WZJ50rkTMW8f63wzZ/nJvVJbtEXi6uQUss9KHjG5CuuQPS86I5+Rf9/fpXM7"
    "doPvE6fKE8iJkXesx2AN8o53S37d+bE9DjYWE+RM2N7fmQ8YHA6Pfgg9JE4l3tADcSz2JN6IC/t5"
    "c1S9l5b3tMfxbsllZk6lvqFf57zpk84knMcSx3xLHNv7Z29qnyUPnlxFxjF2g7vCFuQSMTj6tT9W"
    "D/Z69kPkB/NO8g/6TvIazEWSi8+Zu31s+q8cdOJ1Y17/Rb/YjbigBti32AcgL34mD+OsmbtlL515"
    "xzyJDOBfZchZM+c6zzKG7j9gwGZ1SPzgudRYYgj8AP8r9kz/lWtzrwJ5jTf1oAzYWLwDl0nfgp+J"
    "q+Uqsn+DWwFXy63gv4kfxDDgM+uQfmbf7Vzab9GvMxR7HGqsHJPYCBunzrBb4nVjU75PzEWfRcxT"
    "C6mb6ncz/qEj99nrJYdn/yYuyR0ichTfYmP7IftYdw/M69hN/JC2sPc33uz9ydXkEnN1zjc9F/2K"
    "J8VnycPItcGDUy+Q1zmO9UJMKyeGfokL6gVznIx5OUfnAdR58a/+QN6xbhoX5Cj8jDqkr2d/nHhd"
    "fjJ5I+dOmdflPXPmU99xMS6cd+fsAD/DxnO+02+zWmiOom/BbuKonAdkn6W8ziFz/6zOr+fMXWwE"
    "ryzH9N9m2M4AyWf4WcamuVpbkKPeXN+pHQzD7Cv3uYwLcomxSW9qnRefERfOGahv9t3uNFDf5Gy8"
    "mzEvV5H7O/Iw9m/oAcwlR8pehb2pPmkcOyeD53JXwn0CefvspamF5Ch7PXK1PGLaImsAPpmzA/F6"
    "yuv8TQxD/jWfZe+f/ktsol8xTNpYntZ9I/kd/EG+JOUV99EzYDf0a33LeFNecon7BPY48tVyeMog"
    "T6DOkovPWR3fsrtIHTKOxSXmdb9N7rU+P7b391trt/0m3xoXWbu1MXYjT2btNkfZZ5mryQ/0vDlD"
    "sefNOYNcRe4jyj9oi4xN5RVPJq+R+yVyNpzr/Ji78W3Oxq1vTS5oUx/L3qA7T/IEuZcplmMugn7N"
    "Z9ah3CHSFs7UuJs9g1wx32734McV9pRXNlfbtzg7cNacs696fcudJzhSeydrAD5pXOReBfLmDFD9"
    "JgdijqrPszL/mqPS1/EHePAt8Q9iTzEtfWzFl3TgKPyB2mLNSk4h67z7Gs4A6zGfO7LiavkS+0Jr"
    "iz2DNRbOxr5FDC5fQu1O7ipngNZNcQl20x9y/1f9ytMir3kHP0sO2rgwNuXM5aPMUdZu8a/+m1y8"
    "tvBuybW58+SuBP2Q+0bJreQeqTxBfYfTWUdzdtDhO+572m/Kl9QxuLvC9JvU2Nx7FSPaxzKXFtM6"
    "96d22x+Ld7gbvg5OtWcQpyaWc56VWE5fT97IOi+HV3GkwYnp6/VdCfyMuoktqFnYzf6tznuCSx69"
    "Ym1Vu6kX9N3wv2KurC3uyLqDkTvpOd9EZzk7UGfmKOux+1zGEDtPYGVzVNpN7OmMSr4au4GN/FY8"
    "6Ux4l5GfNmd1cMXUwtwNte/Wf/EHzhVr+G3uePOtHJMctPMW+ShrrHvx6MEYEnvqD2Kj9F93MOp7"
    "QXJM4l/3z3L3y5mlXCY+SZ60ZuXuV3JBuedoDchcbf+mrzdt3JF/c3/HXJL8JHgyZ5buT6avi+V8"
    "o1Df50pu0FyiDLmTowzmh9zvcyace3jp68abtVCduW8kTs3cx92INzG4ux05c7fHkSOVrxZzySlk"
    "j567t+4VGxfJ/+bclLgAg1sLc//X/oJz10/pMcza7bnWoeRh3EdUBuYB7ozkXASdgSetWXJtYvvc"
    "cTH/YmPrsTi1znMhL1jOGYq7B4k9xQ85O8BunFvfR8z3Q9yNPta71fk+65D1TZ4r80P2OLkLqI1z"
    "v1pOQUwrlst3Er6byb1M7Yaf2cfWuWJrtxhR/oFcnXZLDq8+W3SXin5TXJ1zXnGqOy7ih8TK4klr"
    "d3JXxnzu97mrJieGHtxbsd90f9Ka5V5QyksNyN1m8QM4inPtnawt2V/kPoF7YuR19x+s3fpvztSQ"
    "134o31+Io9Svs5nsY9PG8mc5+8pz7XHyHRX6BdPKI6pfc3Xi9YwL3+4kL5dzMngCuSvi2L0g98/0"
    "X7k2cEm+ZxATOPNJPPnCnl8q1JlYrn5ufd6S2NMep44fsDFvCcTguceUb2GQF8yFDOBJz7VvsW76"
    "btH65t5K1ovkbOQJtBucgj2D/iteNz/Ie/o+IGdJYlr3uXI+RFzkrCPnFzkLlQOp74mZS5y5+3bS"
    "PJnvyYhNe/TE6/qD+Td3x63HnCt+yLuJJ33jmPPuOq8snjTvyJHmTNja4p5C8iX6g9xr8jDYQg5P"
    "eZ3H5ntIe1P1YN0kp6Lfuv+6gyFvJG+vP4jBkyvOd5bq12+t3ek7+R4ybWx+4Fv7bjBB7jx5bu7L"
    "WQudzThbtPe3x/FNhW9W6nv88kbmHd6eiZXd0XJfQ95T/SbeIS7gS4gLewZzFN+iB2ehzuqYdVgL"
    "vZtzBus8/YV2M1frZ74TNle7O0MNsL6p3+SNctZBXygHvSUOJPcy3T/LN22pX+NNG+dbT7F97nYY"
    "F/bH6Wf5fhNcDU51/yHzpDkqeRjOlbuy581ehLxuDXA27j6iXJt28y0iOAqewP2dnOPU3wE630SG"
    "3DfKebf6FT/YZ6kHYzPfSfgG2rvVcSo6c49fnEq/6VykzmuIuehj8y1X4ih1Zn9h3cxeOmfj2ZM5"
    "85Gzqe/Qi3fg131Xp6/Ln9kz4DvJr3M39+LzrbI7RM7qnGd5bvaF5tS8W84OcifH/jh5AnlPZ9i5"
    "w2nuAz9Y35xnJSZIzjxrljPhnEPaz8tHuRdfr2/5xhy+xN0vbZH9vLyR+EG7MX/zLUzu8avfnJu6"
    "l+muRP3dl1yFvEbupOfvCLivIS5xh8g4rttCrsIcBYZxh9MakDuc5qj09dx7tWfI/Z18V2e82V+4"
    "2yHHn+/R1YO5zzcVco6+582dPePC2YxvEXMfMfGZfuauhPgMf+B3DzjXPClGzN89EO/kW6PcvYXv"
    "S2zv+4DE4MS8u4vJEyDDss+fsJmv+y3yOlOzHudvcRjHyafW3zgmj5i7oeQH8C/1wj1+39XZX+R7"
    "Ms4ljtEvOSp/p8HeyRpgP5S7PuIHudfcGyRH0ZORf+VhstfzNxLcp803Qc5FtDHxlru3zpLyvZOx"
    "mTsC1nli07hIDsS34L73931LfY+Uu6EzZMh3zfLruaeQudo3TMmX1HmjfDOYPUPy1eLJfCfhmwrf"
    "0upnyuCMldoiv8PdrFn2ZPn2t/7eP38fxtot35fzLHkC8Zl+Rgy5a5nzoS3tBVmzwIjK62wmcRTy"
    "4jv5ft59WuPYuBBHVfOsTXGsP2RPJvbMnTL9wdisv9/EFvSmGZs5sxSDO9/MfUTxjntX6evun1kL"
    "5fucLeZ+X9Y3ZwdijZzVyfcde/PWw/ztGzAB/qAecjfJ/sL5vDPs5I2SA6nvENV/iyPf5TuPzbye"
    "vYjnuhuqjck78vbWWGMInyTviKvz9zVyF8U9aPflqMf0OPkWUT24M0J9UwbijZ1/d55yNuMbfu6W"
    "uLqOU511mM98D0me1B9y7wq7iaPkJ+2z8m7WQuu8O6fGUM4LxTDWbnzHdwfeLXsGuczEv+J1401f"
    "FyOKH8xn5qh8byoHYu+fvp6cTeIdsZEy5K6EPZm7wuBf+uN8l6+NxZPyGrztMzaTA8mdHN8P5cwn"
    "55vpk5n7xHKZq7MW8rZPTsHdOrn4xDtiLueFzsbdiXQ2Yx8rb2TecUaVbwnsRdwvUQY56Hrd/F/7"
    "qblnbr3w95gSe7rvKUZs8nIdGMbfN3Iu7dxfnsC8Lsdkn5W7B+Iz+251VuWoTbN8d9X0yeQc7bup"
    "WeJq+wt9MuumNSBnt8kNZh/grru/X5K9kzHPHoi4RDxZ7039Frwjr4wemH1xt/wdIjGivbSzL3N1"
    "vsN2pobOOFc8ibzkvtxxsbbUZ4D6ZNZufcfa7dsdbMG5+mTuNour629/tzSfr3Px+fty4jNjXuzp"
    "W0TfqSUvl29p3Ydxju5sMfGv/IN5PXdGkl/XJ5N79Vx6hn8DUEsBAi0DLQAAAAgAAAAhALnXD4su"
    "GAAAQFAAAAkAAAAAAAAAAAAAAIABAAAAAGFycl8wLm5weVBLBQYAAAAAAQABADcAAABpGAAAAAA="
)))["arr_0"]
y = np.array(
    [0.65421546, -1.0376621, 0.5588983, 0.9772653, -1.5831434, -0.12551785, 0.21839707, -0.15907244, 1.2324555,
    0.7484713, 0.10500385, 1.3474996, 1.2615129, -0.5523911, 0.12960266, -2.0018952, 1.3331718, -0.26965678,
    -2.041252, 0.71938795, -1.6341739, 0.8161927, -1.3291019, 1.7769221, 0.17482455, -1.0045384, -1.7270926,
    -1.6293861, 0.7079794, -0.28604537, 0.85381156, -0.37602872, -1.0017706, -1.5712245, 0.16931921, -1.5442467,
    -0.076718986, 0.032050677, -0.8293864, -2.1103864, 0.3833187, 0.25595182, -0.4374187, -1.5108548, -0.53220844,
    1.2744249, 1.6421955, -1.4849541, 0.84860945, -0.29267812, -1.6137656, -0.89558244, 1.1841326, 2.458742,
    1.9055612, -0.59714794, 0.39285648, 0.7011323, -0.36942032, -0.27783936, -0.86581516, -1.0332465, 1.428391,
    -0.88501775, 0.9150629, 0.27579015, 0.2924712, -0.25719118, -0.9945613, -0.44427606, 0.57052815, 1.9129742,
    -2.2202256, 1.0649586, 0.48210192, 0.03742853, 1.1997191, 0.32777062, -1.6732049, 0.32283518, 1.3787243,
    -1.7414563, 0.17409542, 0.5891083, -0.010879328, -0.4656352, 0.63312566, 0.26253697, -0.26666453, -0.024903659,
    -0.14952826, -1.6139655, 0.9605739, 0.3964238, 0.98755413, 0.93188804, -1.2081575, -1.0361888, -0.87542975,
    1.3588628, -0.17176194, 1.1027207, -0.5494232, 0.4051341, 2.0239208, -1.5520225, 1.0800709, -0.76595634,
    -1.6490157, 0.41899922, -1.7330711, 0.31521675, 0.36268565, -0.34303826, -1.2432033, 0.95779735, -0.37259445,
    -1.6402282, 1.9371566, -0.44909066, -0.46144432, 0.78139687, -1.6283036, 0.8225651, 0.82428086, -0.828522,
    -1.7314045, -2.2169518, -0.7224856, -1.1832111, -1.5172361, -1.8298287, -0.7340946, 0.70347023, 0.14603849,
    -0.08355929, -0.47699484, -1.2769042, -0.46969318, 0.8425855, -0.23048605, 0.29179075, -2.7588623, 1.7737248,
    -0.28858203, -0.5629354, 0.64105433, -1.7860296, -2.1039915, -0.2810928, -1.2347035, -0.15247577, -0.60037684,
    -1.2919207, -0.44812736, 0.114989206, -2.4697514, 0.25584194, 0.47054625, 0.14671665, -2.0204196, 0.28075942,
    1.3761337, -1.08424, -0.96466047, 0.30079392, 1.4523942, 1.1409198, -1.3781087, -1.1601653, -0.44701323,
    -0.9498134, -0.53247243, -0.34726667, 0.29815042, 1.9698118, 0.88856536, -0.74968976, -0.56564707, 1.672092,
    -0.092500314, -0.95278525, 0.20190938, 1.3987192, -0.6923298, 1.3483561, 0.6619737, 0.3241296, -1.6463953,
    0.30253538, 2.1597512, -0.21312432, -1.5364968, -0.044167243, -0.05375286, 0.37035832, 2.5009995, -1.5155462,
    -2.210707, -0.49234384, 0.9671941, 0.81246436, -1.0616674, 0.40952107, 1.2573951, -1.0868182, -0.1645547,
    0.839093, -0.5567733, 1.0349637, -0.686431, -0.22528055, 0.08305729, -0.9011032, 0.5477678, 0.86593837,
    -0.13717939, 0.46559498, -1.153093, 2.6333947, -0.8251134, 1.1790798, 1.2309016, -0.39614594, 0.9109748,
    0.19159202, -0.3399989, -1.8200288, -0.77588415, -1.0571908, -0.049233183, 1.1800725, -0.43953463, -2.1428387,
    -0.25461465, -2.3846197, 1.8427607, 0.40904564, 0.5937536, 0.5153044, -0.32961679, 0.26282427, -1.4746436,
    1.0689801, -0.46212396, -1.2941039, 1.8555677, -1.289047, 1.5101044, -0.17511517, -0.50503427, 0.26755244,
    -0.76629514, -1.3557223, 1.8786757, 0.54081964, -0.5774636, -1.3329626, -0.67231876, -1.1669861, -2.1470373,
    -0.48096013, 1.9470099, -1.5566777, 1.5880939, -0.5785095, -0.14078356, 0.32536915, -1.173048, 1.7015705,
    0.29452023, 0.4424327, -1.0956537, -0.09582741, -1.1559534, -0.8797289, -0.46948504, -1.1785504, -2.2784116,
    0.22512, 0.7158475, 1.2838145, -1.2600261, -1.1859673, -2.7129474, -1.0390124, -1.0701079, 0.47712103,
    -0.16370472, 1.6994323, 0.13960354, 0.7736824, -0.5715506, 1.2714062, -0.35641688, 0.17367257, 1.0764099,
    -1.9941713, 2.2222722, 2.443318, -1.9973491, 0.9769122, 1.0563447, 0.2766433, -0.9625333, -0.14233999, -0.64563,
    0.14681771, -1.4422497, 1.1514252, -0.4127114, -0.9482999, 2.410932, -1.4205704, -0.29669616, -0.506488,
    -0.12548102, -1.2551161, 1.0953594, -1.2089434, -0.20339075, -1.7487457, 0.89877474, -0.46076307, -0.78857285,
    0.62303203, -0.31300646, 0.36771554, -1.7997178, 0.7306749, 0.46544495, 0.041240748, 0.5296895, -0.19847511,
    -0.53874534, 1.1797606, -0.80272305, 1.9672629, 0.5995271, -0.0498026, -0.92354816, 0.5697933, -0.14175095,
    0.7319502, -0.41664338, 0.7510872, 1.3149784, -0.07684772, 1.1159328, 2.3114269, -2.0335705, 1.5491773,
    2.3116612, 1.5157727, -0.720159, -0.18398196, -0.9159336, -0.74561954, -1.3109853, -0.6544989, -0.8394908,
    0.20279521, -1.3679473, 0.57579523, -1.0470101, -0.18013449, -1.1392864, 0.31901142, -0.8907077, 0.12964192,
    2.0816128, -2.2581248, 0.3630306, -0.66204584, 1.1983503, 0.47819692, 1.2513406, 1.1115693, -1.335452,
    -0.795144, -0.00042552585, -1.0334903, 1.3233231, 1.3950999, 0.85418093, 0.00985652, -1.2690891, -0.9907369,
    -0.29088926, 0.3792356, -0.7256176, 0.97451186, 1.1639225, 0.13835044, -1.1241469, -1.6295953, -0.32001472,
    -2.2372513, -1.8534542, -1.3575815, -1.1669014, -0.09195361, 0.2099996, -0.90195423, -1.0609461, 0.94205743,
    -1.0060889, 1.0303872, 0.14825314, -0.86808026, -1.3348109, 0.9726693, -1.9320946, -0.50900733, 2.160505,
    0.27206904, -0.97238743, 0.8480565, -0.44810632, 0.72271687, 1.7373117, -0.6550839, -0.5555977, -2.047769,
    -0.39438558, -1.7101684, -1.5295725, -1.1922547, -1.6832929, 0.818723, 1.0615233, -0.53238237, -1.3852874,
    -0.70835406, 1.2171283, 0.94392157, 0.815859, -0.6438618, -0.3787769, -0.20766403, 0.004045532, -1.3910774,
    -0.6111787, 2.3640134, 0.5557935, 1.2345905, 0.06275048, -0.296343, -1.286425, 0.3323795, -1.4534559,
    -1.8445351, 0.2732473, -0.61698896, -0.06055916, -1.1870297, -0.74746406, -0.95412475, 2.4202654, -1.3688899,
    -1.7991997, -0.62457883, -0.6580627, 0.7094842],
    dtype="float32",
)
weights = None
queries = None
settings = {'booster': 'linear', 'defaults': True, 'rounds': 100, 'seed': 104, 'max_depth': 1}

# The check, and the calls of the library that it makes. The last lines run it.

class Loss:
    outputs = 1

    def __init__(self, case):
        self.case, self.a = (case, case.parameter)
        self.y, self.w = (case.y.astype(np.float64)[:, None], case.row_weights[:, None])

LOSSES: object = {'squared': Loss}

class Adapter:
    objectives: object = {'squared': 'squared'}
    variants: object = {}

    def fit(self, case):
        raise NotImplementedError

    def predict(self, model, X, raw=False):
        raise NotImplementedError

    def params(self, case):
        return {}

    def loss(self, case):
        return LOSSES[case.objective](case)

def _dataset(case):
    import boosters
    return boosters.Dataset(case.X, case.y, case.weights, categorical_features=list(case.categorical))

def _linear_params(case):
    total = float(case.row_weights.sum())
    return {'learning_rate': case.learning_rate, 'l1': case.l1 / total, 'l2': case.l2 / total, 'update_strategy': 'Sequential'}

def _tree_params(case):
    linear = {'linear_l1': case.linear_l1, 'linear_l2': case.linear_l2, 'linear_min_samples': 1}
    linear |= {'linear_coefficient_threshold': 0.0, 'linear_max_iterations': 2000, 'linear_tolerance': 1e-10}
    return {'learning_rate': case.learning_rate, **({'growth_strategy': 'Leafwise', 'n_leaves': case.max_leaves} if case.max_leaves else {'max_depth': case.max_depth}), 'max_bins': case.max_bins, 'l1': case.l1, 'l2': case.l2, 'min_child_weight': case.min_child_weight, 'min_samples_leaf': case.min_rows, 'min_gain_to_split': case.min_gain / 4, **({'max_onehot_cats': 4096 if case.one_hot else 1} if case.categorical else {}), **({'subsample': case.subsample} if case.subsample < 1 else {}), **({'colsample_bytree': case.colsample} if case.colsample < 1 else {}), **(linear if case.booster == 'linear leaves' else {})}

class BoostersAdapter(Adapter):
    objectives = {'squared': ('squared', 'rmse')}
    variants = {'small_cache': {'cache_size': 2}, 'unbundled': {'enable_bundling': False}}

    def params(self, case):
        a = case.parameter
        arguments = {'softmax': [int(a)], 'quantile': [[a]], 'quantiles': [[a, 0.9]], 'pseudo_huber': [a]}
        objective = [self.objectives[case.objective][0], *arguments.get(case.objective, [])]
        params = {'objective': objective, 'n_estimators': case.rounds, 'seed': case.seed}
        params |= {'linear_leaves': True} if case.booster == 'linear leaves' else {}
        params |= {} if case.defaults else (_linear_params if case.booster == 'linear' else _tree_params)(case)
        return params | dict(self.variants.get(case.variant, {}))

    def fit(self, case, validation=None, **options):
        import boosters
        params, kind = (self.params(case) | options, 'GBLinear' if case.booster == 'linear' else 'GBDT')
        params['objective'] = getattr(boosters.Objective, params['objective'][0])(*params['objective'][1:])
        for name, choices in (('growth_strategy', 'GrowthStrategy'), ('update_strategy', 'GBLinearUpdateStrategy')):
            if name in params:
                params[name] = getattr(getattr(boosters, choices), params[name])
        config = getattr(boosters, f'{kind}Config')(**params)
        return getattr(boosters, f'{kind}Model').train(_dataset(case), config, validation, n_threads=case.threads)

    def predict(self, model, X, raw=False):
        import boosters
        found = (model.predict_raw if raw else model.predict)(boosters.Dataset(X), n_threads=1)
        return np.reshape(found, (X.shape[0], -1)).astype(np.float64)

@dataclass(frozen=True, eq=False)
class Case:
    X: object
    y: object
    weights: object = None
    queries: object = None
    categorical: object = ()
    objective: object = 'squared'
    parameter: object = 0.0
    booster: object = 'trees'
    defaults: object = False
    variant: object = ''
    rounds: object = 3
    seed: object = 0
    threads: object = 1
    learning_rate: object = 0.3
    max_depth: object = 3
    max_leaves: object = 0
    max_bins: object = 255
    l1: object = 0.0
    l2: object = 0.0
    min_child_weight: object = 0.001
    min_rows: object = 0
    min_gain: object = 0.0
    max_step: object = 0.0
    one_hot: object = False
    monotone: object = ()
    interactions: object = ()
    positive_weight: object = 1.0
    subsample: object = 1.0
    colsample: object = 1.0
    linear_l1: object = 0.0
    linear_l2: object = 1.0

    @property
    def row_weights(self):
        return np.ones(len(self.y)) if self.weights is None else self.weights.astype(np.float64)

class Fit:

    def __init__(self, adapter, case, model=None):
        self.adapter, self.case = (adapter, case)
        self.model = adapter.fit(case) if model is None else model

    @cached_property
    def margins(self):
        return self.adapter.predict(self.model, self.case.X, raw=True)

@dataclass(frozen=True)
class Failure:
    symptom: object
    message: object
    deviation: object = np.inf

def check_fit(fit):
    """The library trains, and gives a finite margin for each row and output."""
    if fit.margins.shape != (shape := (len(fit.case.y), fit.adapter.loss(fit.case).outputs)):
        yield Failure('wrong shape', f'the margins have the shape {fit.margins.shape} and should have {shape}')
    elif not np.isfinite(fit.margins).all():
        yield Failure('not finite', 'the margins of the training rows are not all finite')

fit = Fit(BoostersAdapter(), Case(X, y, weights, queries, **settings))
failures = [failure for failure in check_fit(fit) if failure.symptom == 'not finite']
assert not failures, max(failures, key=lambda failure: failure.deviation).message
